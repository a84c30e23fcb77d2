/* A directory of the test's own, removed when it ends. */
#pragma once

#include "common/base/path.h"
#include "common/system/files.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char scratch[PATH_MAX];

static inline void scratch_make(void) {
    char pattern[] = "/tmp/cg-unit-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(pattern));
    ck_assert_ptr_nonnull(realpath(pattern, scratch));
}

static inline int scratch_unlink(const char *path, const struct stat *status, int type,
                                 struct FTW *walk) {
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

static inline void scratch_remove(void) {
    (void)nftw(scratch, scratch_unlink, 16, FTW_DEPTH | FTW_PHYS);
}

static inline const char *in_scratch(const char *name) {
    return path_join(test_arena, scratch, name);
}

/* Makes it with its parents. */
static inline const char *scratch_directory(const char *name) {
    for (const char *end = name; end; end = strchr(end + 1, '/'))
        (void)mkdir(in_scratch(arena_slice(test_arena, name, (size_t)(end - name))), 0700);
    (void)mkdir(in_scratch(name), 0700);
    return in_scratch(name);
}

static inline void scratch_write(const char *name, const char *content) {
    scratch_directory(path_parent(test_arena, name));
    ck_assert_int_eq(file_replace(AT_FDCWD, in_scratch(name), bytes_of(content), 0700), 0);
}

/* NULL if it cannot be read. */
static inline const char *scratch_read(const char *name) {
    Bytes content = {0};
    (void)file_read(test_arena, AT_FDCWD, in_scratch(name), 0, SIZE_MAX, &content);
    return content.data;
}
