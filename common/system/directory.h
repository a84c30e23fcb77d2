/* Opens a directory whose path may lead through places that the agent can change. */
#pragma once

#include "common/base/lists.h"

typedef enum {
    DIRECTORY_FIND,
    DIRECTORY_MAKE,   /* makes what is missing, for the user alone */
    DIRECTORY_RECLAIM /* and, inside a root, sets aside what is in the way */
} DirectoryMode;

/* Follows no link inside any of @roots. Gives a descriptor for the *at calls, or -1 and the
 * cause in *@problem. */
int directory_open(Arena *arena, const char *path, const Strings *roots, DirectoryMode mode,
                   const char **problem);
/* Frees @name in @directory. A link or a socket holds nothing and is removed; anything else is
 * renamed to NAME.displaced-N. Returns 0 or negative errno. */
int directory_set_aside(Arena *arena, int directory, const char *name);
