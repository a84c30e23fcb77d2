/* The project that a gateway serves, and the labels that mark its objects. */
#pragma once

#include "common/base/json.h"

/* Every label under this prefix is the gateway's: clients cannot choose their values. */
#define LABEL_PREFIX "org.apache.magpie."
#define LABEL_ROOT LABEL_PREFIX "project-root"     /* decides ownership */
#define LABEL_SLUG LABEL_PREFIX "project"          /* for people to filter on; may collide */
#define LABEL_BINDS LABEL_PREFIX "binds"           /* a container's binds as they were asked */
#define LABEL_ALLOWANCES LABEL_PREFIX "allowances" /* the `allow` entries that it relies on */
/* Marks the gateway's own volumes and helper containers, which do not exist for clients.
 * They carry this label, with the root as its value, instead of LABEL_ROOT. */
#define LABEL_INTERNAL LABEL_PREFIX "internal"

typedef enum {
    OBJECT_NONE,
    OBJECT_CONTAINER,
    OBJECT_POD,
    OBJECT_VOLUME,
    OBJECT_NETWORK,
    OBJECT_EXEC,
    OBJECT_KINDS
} ObjectKind;

typedef struct {
    const char *root;         /* absolute, with links resolved */
    const char *slug;         /* the root with `/` as `-` */
    const char *id;           /* 16 hex digits that stand for the root in names */
    const char *network;      /* takes the place of the engine's default bridge */
    const char *owner_label;  /* LABEL_ROOT=ROOT, as a filter spells it */
    const char *owner_filter; /* a list's `filters` with that label alone */
} Project;

Project project_describe(Arena *arena, const char *root);
/* Adds the owner's label to @filters, and encodes them. */
const char *project_filter(Arena *arena, const Project *project, Json *filters);
