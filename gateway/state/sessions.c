#include "gateway/state/sessions.h"

#include "common/system/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A session is an empty file named HASH.PID, so that none is ever seen half written. */

static const char *folder_of(Arena *arena, const Paths *paths) {
    return arena_format(arena, "%s/sessions", paths->state_directory);
}

static const char *prefix_of(Arena *arena, const char *id) {
    return arena_format(arena, "%016" PRIx64 ".", text_hash(id));
}

/* Counts the sessions, but for those that have ended or start with @leaving, which it removes. */
static SessionCount sweep(Arena *arena, const Paths *paths, const char *leaving) {
    SessionCount count = {0};
    DIR *folder = opendir(folder_of(arena, paths));
    if (!folder) /* a failure, such as EMFILE, must not end a session */
        return (SessionCount){.unwatched = errno != ENOENT};
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *dot = strchr(entry->d_name, '.');
        int64_t pid = 0;
        if (!dot || !text_to_integer(dot + 1, &pid) || pid < 0)
            continue;
        if ((leaving && text_starts(entry->d_name, leaving)) || (pid && kill((pid_t)pid, 0) < 0))
            unlinkat(dirfd(folder), entry->d_name, 0);
        else
            ++*(pid ? &count.watched : &count.unwatched);
    }
    closedir(folder);
    return count;
}

const char *sessions_join(Arena *arena, const Paths *paths, const char *id, pid_t pid) {
    const char *problem = paths_make_private(arena, paths);
    if (problem)
        return problem;
    const char *folder = folder_of(arena, paths);
    const char *path =
        arena_format(arena, "%s/%s%ld", folder, prefix_of(arena, id), (long)(pid > 0 ? pid : 0));
    (void)mkdir(folder, 0700);
    SCOPED(file_close) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return fd < 0 ? arena_format(arena, "%s: %s", path, strerror(errno)) : NULL;
}

void sessions_leave(Arena *arena, const Paths *paths, const char *id) {
    sweep(arena, paths, prefix_of(arena, id));
}

SessionCount sessions_count(const Paths *paths) {
    max_align_t storage[32];
    SCOPED(arena_deinit) Arena arena;
    arena_init(&arena, storage, sizeof storage);
    return sweep(&arena, paths, NULL);
}

void sessions_forget(Arena *arena, const Paths *paths) {
    sweep(arena, paths, "");
}
