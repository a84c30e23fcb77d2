#include "common/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void file_close(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

int file_read(Arena *arena, int directory, const char *path, int flags, size_t limit, Bytes *out) {
    SCOPED(file_close) int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | flags);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? -EISDIR : -EINVAL;
    Text content = {.arena = arena};
    char piece[4096];
    for (ssize_t count; (count = read(fd, piece, sizeof piece)) != 0;) {
        if (count < 0)
            return -errno;
        if ((size_t)count > limit - content.length)
            return -EFBIG;
        text_add_bytes(&content, (Bytes){piece, (size_t)count});
    }
    *out = text_bytes(&content);
    return arena->failed ? -ENOMEM : 0;
}

int file_write_all(int fd, Bytes content) {
    while (content.length) {
        ssize_t count = write(fd, content.data, content.length);
        if (count < 0 && errno != EINTR)
            return -errno;
        if (count > 0)
            content = (Bytes){content.data + count, content.length - (size_t)count};
    }
    return 0;
}

static int replace(int directory, const char *path, Bytes content, mode_t mode, bool sync) {
    SCOPED(arena_deinit) Arena arena = {0};
    const char *draft = arena_format(&arena, "%s.%ld.new", path, (long)getpid());
    if (arena.failed)
        return -ENOMEM;
    unlinkat(directory, draft, 0);
    SCOPED(file_close)
    int fd = openat(directory, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;
    int error = file_write_all(fd, content);
    if (!error && (fchmod(fd, mode) < 0 || (sync && fsync(fd) < 0) ||
                   renameat(directory, draft, directory, path) < 0))
        error = -errno;
    if (error)
        unlinkat(directory, draft, 0);
    return error;
}

int file_replace(int directory, const char *path, Bytes content, mode_t mode) {
    return replace(directory, path, content, mode, false);
}

int file_replace_synced(int directory, const char *path, Bytes content, mode_t mode) {
    return replace(directory, path, content, mode, true);
}
