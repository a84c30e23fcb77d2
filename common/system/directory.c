#include "common/system/directory.h"

#include "common/base/path.h"
#include "common/system/files.h"
#include "common/system/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A parent need only be searchable. */
#ifdef O_PATH
#define OPEN_DIRECTORY (O_PATH | O_DIRECTORY | O_CLOEXEC)
#else
#define OPEN_DIRECTORY (O_RDONLY | O_DIRECTORY | O_CLOEXEC)
#endif

int directory_set_aside(Arena *arena, int directory, const char *name) {
    enum {
        TRIES = 100
    };
    struct stat status;
    if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT ? 0 : -errno;
    if (S_ISLNK(status.st_mode) || S_ISSOCK(status.st_mode))
        return unlinkat(directory, name, 0) < 0 ? -errno : 0;
    for (int number = 1; number <= TRIES; number++) {
        const char *aside = arena_format(arena, "%s.displaced-%d", name, number);
        if (fstatat(directory, aside, &status, AT_SYMLINK_NOFOLLOW) == 0)
            continue;
        if (renameat(directory, name, directory, aside) < 0)
            return -errno;
        log_say(LOG_WARNING, "%s was in the way of the sockets, and is now %s", name, aside);
        return 0;
    }
    return -EEXIST;
}

static bool is_root(int directory, const Strings *roots) {
    struct stat here, root;
    if (fstat(directory, &here) < 0)
        return true;
    for (size_t i = 0; i < roots->count; i++)
        if (stat(roots->items[i], &root) == 0 && root.st_dev == here.st_dev &&
            root.st_ino == here.st_ino)
            return true;
    return false;
}

static int descend(Arena *arena, int parent, const char *name, bool inside, DirectoryMode mode) {
    int flags = OPEN_DIRECTORY | (inside ? O_NOFOLLOW : 0);
    int child = openat(parent, name, flags);
    if (child >= 0 || mode == DIRECTORY_FIND)
        return child;
    bool obstructed = errno == ENOTDIR || errno == ELOOP;
    if (obstructed && inside && mode == DIRECTORY_RECLAIM)
        (void)directory_set_aside(arena, parent, name);
    if (mkdirat(parent, name, 0700) < 0 && errno != EEXIST)
        return -1;
    return openat(parent, name, flags);
}

int directory_open(Arena *arena, const char *path, const Strings *roots, DirectoryMode mode,
                   const char **problem) {
    Strings names = strings_split(arena, path, '/');
    const char *reached = "/";
    int directory = open(reached, OPEN_DIRECTORY);
    int error = errno;
    bool inside = false;
    for (size_t i = 0; directory >= 0 && i < names.count; i++) {
        if (!*names.items[i])
            continue;
        SCOPED(file_close) int parent = directory;
        inside = inside || is_root(parent, roots);
        reached = path_join(arena, reached, names.items[i]);
        directory = descend(arena, parent, names.items[i], inside, mode);
        error = errno;
    }
    struct stat status;
    if (arena->failed) {
        file_close(&directory);
        *problem = "out of memory";
    } else if (directory < 0 && inside && lstat(reached, &status) == 0 && S_ISLNK(status.st_mode)) {
        *problem = arena_format(
            arena, "%s is a symlink, which the agent could point anywhere; remove it", reached);
    } else if (directory < 0) {
        *problem = arena_format(arena, "%s: %s", reached, strerror(error));
    }
    return directory;
}
