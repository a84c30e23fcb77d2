/* The built-in names that a container must not write, or not see. */
#pragma once

#include "common/base/arena.h"

typedef enum {
    PROTECT_NONE,
    PROTECT_READ_ONLY,
    PROTECT_HIDDEN
} Protection;

/* How many levels below a root a name is looked for: as deep as the sandbox looks. */
enum {
    NAME_DEPTH_DIRECTORY = 2,
    NAME_DEPTH_FILE = 3
};

#define RUN_DIRECTORY_NAME ".apache-magpie-local"
#define GIT_HEAD "HEAD"

typedef struct {
    const char *name;
    Protection protection;
    bool required;       /* at the top of the project it is guarded even while absent */
    const char *content; /* of its placeholder; NULL for a directory */
} GuardedName;

/* Ends with a NULL name. */
extern const GuardedName guarded_names[];

/* The row for the first @length bytes of @name, in any letter case, or NULL. */
const GuardedName *names_find(const char *name, size_t length);
/* The strongest protection that any component of @relative calls for. */
Protection names_protection(const char *relative);
/* Whether the placeholder for an absent @name is a directory. */
bool names_suggest_directory(const char *name);
/* What a placeholder file of this name holds: valid, inert and never empty. */
const char *names_placeholder_content(const char *name);
