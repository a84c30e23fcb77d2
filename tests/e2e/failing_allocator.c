/* For LD_PRELOAD: makes allocations fail when the test says so, through a file that both map. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    int64_t countdown; /* the allocation that takes it to zero fails; 0 is off */
    int64_t lasting;   /* so does each one after that */
    int64_t failures;
} Control;

static volatile Control *control;

__attribute__((constructor)) static void map_control(void) {
    const char *path = getenv("FAILING_ALLOCATOR");
    int fd = path ? open(path, O_RDWR) : -1;
    if (fd < 0)
        return;
    void *mapping = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    control = mapping == MAP_FAILED ? NULL : mapping;
    close(fd);
}

static bool fails(void) {
    if (!control || !control->countdown || --control->countdown)
        return false;
    control->countdown = control->lasting;
    control->failures++;
    errno = ENOMEM;
    return true;
}

#define NEXT(name)                                                                                 \
    static __typeof__(name) *next;                                                                 \
    if (!next)                                                                                     \
    next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name)

void *malloc(size_t size) {
    NEXT(malloc);
    return fails() ? NULL : next(size);
}

void *calloc(size_t count, size_t size) {
    NEXT(calloc);
    return fails() ? NULL : next(count, size);
}

void *realloc(void *old, size_t size) {
    NEXT(realloc);
    return fails() ? NULL : next(old, size);
}
