/* The lock that makes a project's daemon the only one. The kernel knows who holds it and frees it
 * when that process ends, so no pid is ever stale. Its file holds what the daemon publishes.
 * The holder must not call lock_inspect: closing any descriptor of the file frees the lock. */
#pragma once

#include "gateway/state/paths.h"

#include <sys/types.h>

/* A descriptor to keep open, -EAGAIN if another process has the lock, or negative errno. */
int lock_take(Arena *arena, const Paths *paths);
/* Overwrites in place, which works on a full disk. NULL withdraws the record. */
int lock_publish(Arena *arena, int lock, const Json *record);

typedef struct {
    bool held;
    pid_t pid;    /* 0 if the holder is in another pid namespace or on another machine */
    Json *record; /* NULL while the holder starts or stops */
} LockState;

LockState lock_inspect(Arena *arena, const Paths *paths);
