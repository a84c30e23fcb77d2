/* The agent sessions that use a project's gateway, kept in its private state directory. */
#pragma once

#include "gateway/state/paths.h"

#include <sys/types.h>

/* Call it before starting the daemon. @id is any text. The session lasts until it leaves or @pid
 * ends. Returns NULL or the problem. */
const char *sessions_join(Arena *arena, const Paths *paths, const char *id, pid_t pid);
void sessions_leave(Arena *arena, const Paths *paths, const char *id);

typedef struct {
    size_t watched;   /* their process lives: they hold off the idle exit */
    size_t unwatched; /* they joined with a pid of 0, so only the idle time-out outlasts them */
} SessionCount;

/* Forgets those whose process has ended. */
SessionCount sessions_count(const Paths *paths);
/* Forgets them all. */
void sessions_forget(Arena *arena, const Paths *paths);
