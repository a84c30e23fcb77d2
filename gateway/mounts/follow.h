/* Follows protected files to the paths that they refer to, which must be protected too. It blocks
 * on the file system, so it runs on the thread pool. After an error each call does nothing. */
#pragma once

#include "gateway/mounts/sensitive.h"

enum {
    FOLLOW_FILE_MAX = 16 * 1024 * 1024,
    FOLLOW_STEPS_MAX = 100000, /* a step is a directory entry, a path, or 4 KiB of a file */
    FOLLOW_PLACES_MAX = 4096   /* folders and repositories */
};

typedef struct {
    Arena *arena;
    const Sensitive *sensitive;
    SensitivePath *found; /* those in a root that `writable-paths` does not lift */
    Strings places;
    size_t steps;
    int error;             /* negative errno; -E2BIG past a limit */
    const char *failed_at; /* with `error` */
} Follower;

/* Whether @path lies in the project or an extra root. */
bool follow_is_in_root(const Follower *follower, const char *path);
/* Counts work on @path against the limit. False once there is an error. */
bool follow_spend(Follower *follower, const char *path, size_t steps);
/* True the first time that it is given @place. */
bool follow_is_new(Follower *follower, const char *place);
/* Protects @path, which has no links above it. Unless @expected is SHAPE_ABSENT, a container must
 * not create it either, and its placeholder has that shape. */
void follow_protect(Follower *follower, const char *path, Shape expected);
/* The same for where @text leads from @directory, and for what could be swapped on the way there.
 * Gives that path. */
const char *follow_path(Follower *follower, const char *directory, const char *text,
                        Shape expected);
/* Follows each link below @folder. If it @holds_hooks, a dangling one stands for a file. */
void follow_links_in(Follower *follower, const char *folder, bool holds_hooks);
/* Reads @path into @scratch. False, but no error, if the user could not read a file there. */
bool follow_read(Follower *follower, Arena *scratch, const char *path, Bytes *content);
/* Calls @visit for each entry of @folder, until that returns false. Gives whether it never did. */
typedef bool EntryVisitor(const char *name, Shape shape, void *data);
bool follow_list(Follower *follower, const char *folder, EntryVisitor *visit, void *data);
