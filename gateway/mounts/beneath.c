#include "gateway/mounts/beneath.h"

#include "common/base/path.h"
#include "common/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef O_PATH
#define SEARCH (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#else
#define SEARCH (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#endif

static int step(int directory, const char *start, size_t length) {
    char name[NAME_MAX + 1];
    if (length > NAME_MAX)
        return -ENAMETOOLONG;
    memcpy(name, start, length);
    name[length] = '\0';
    int next = openat(directory, name, SEARCH), error = errno;
    if (next >= 0)
        return next;
    struct stat status;
    bool link =
        fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode);
    return link ? -ELOOP : -error;
}

int beneath_open_parent(const char *path) {
    if (*path != '/')
        return -EINVAL;
    int directory = open("/", SEARCH);
    if (directory < 0)
        return -errno;
    for (const char *name = path + 1, *end; directory >= 0 && (end = strchr(name, '/'));
         name = end + 1) {
        int next = step(directory, name, (size_t)(end - name));
        close(directory);
        directory = next;
    }
    return directory;
}

Shape beneath_shape(const char *path) {
    SCOPED(file_close) int directory = beneath_open_parent(path);
    struct stat status;
    int error = -directory;
    if (directory >= 0) {
        if (fstatat(directory, path_name(path), &status, AT_SYMLINK_NOFOLLOW) == 0)
            return S_ISLNK(status.st_mode)   ? SHAPE_LINK
                   : S_ISDIR(status.st_mode) ? SHAPE_DIRECTORY
                                             : SHAPE_FILE;
        error = errno;
    }
    if (error == ELOOP)
        return SHAPE_LINK;
    return error == ENOENT || error == ENOTDIR ? SHAPE_ABSENT : SHAPE_UNREADABLE;
}

Shape beneath_entry_shape(DIR *listing, const struct dirent *entry) {
    mode_t mode = (mode_t)DTTOIF(entry->d_type);
    struct stat status;
    if (entry->d_type == DT_UNKNOWN) {
        if (fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            return SHAPE_DIRECTORY; /* visiting it will give the error */
        mode = status.st_mode;
    }
    return S_ISDIR(mode) ? SHAPE_DIRECTORY : S_ISLNK(mode) ? SHAPE_LINK : SHAPE_FILE;
}

int beneath_open_file(const char *path, int flags) {
    SCOPED(file_close) int directory = beneath_open_parent(path);
    if (directory < 0)
        return directory;
    int fd = openat(directory, path_name(path), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
    if (fd < 0)
        return -errno;
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1)
        return fd;
    close(fd);
    return -EINVAL;
}

bool beneath_is_sandbox_placeholder(const struct stat *status) {
    return S_ISREG(status->st_mode) && status->st_size == 0 && !(status->st_mode & 0222);
}
