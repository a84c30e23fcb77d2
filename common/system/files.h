/* common/system: blocking calls on files and on the process, and the log. It uses common/base, and
 * needs no event loop. A descriptor that a call returns is the caller's to close.
 *
 * This header reads and writes small files whole. Errors are negative errno. */
#pragma once

#include "common/base/text.h"

#include <sys/types.h>

/* A regular file of at most @limit bytes (else -EINVAL, -EFBIG); never blocks on a FIFO.
 * @directory may be AT_FDCWD; @flags may add O_NOFOLLOW. The content is NUL-terminated. */
int file_read(Arena *arena, int directory, const char *path, int flags, size_t limit, Bytes *out);
/* Replaces @path by rename, so that readers see the old content or the new. A power cut may leave
 * it empty. */
int file_replace(int directory, const char *path, Bytes content, mode_t mode);
/* The same, but it also survives a power cut. That can take seconds: never call it on the loop. */
int file_replace_synced(int directory, const char *path, Bytes content, mode_t mode);
/* Writes all of @content to a blocking @fd. */
int file_write_all(int fd, Bytes content);
/* For `SCOPED(file_close) int fd = ...;`. Leaves -1. */
void file_close(int *fd);
