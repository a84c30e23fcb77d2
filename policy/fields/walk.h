/* The rows of the field tables, and what a check is given as it meets a field. */
#pragma once

#include "policy/fields/findings.h"
#include "policy/fields/rules.h"

typedef struct Field Field;
typedef struct Walk Walk;

/* Judges one value whose type is already right. It may rewrite it, or call field_drop. */
typedef bool FieldCheck(Walk *walk, Json *value);

typedef enum {
    FIELD_DENIED,  /* refused unless blank; then dropped */
    FIELD_IGNORED, /* dropped whatever its value */
    FIELD_INLINE,  /* no field: `members` count as rows of this table */
    FIELD_BOOL,
    FIELD_INTEGER,
    FIELD_TEXT,
    FIELD_OBJECT
} FieldType;

/* How values of the type are held. A row's `words` and `check` apply to each of them. */
typedef enum {
    SHAPE_ONE,
    SHAPE_LIST,
    SHAPE_ONE_OR_LIST,
    SHAPE_MAP,
    SHAPE_MAP_OF_LISTS,
    SHAPE_LIST_OF_LISTS
} FieldShape;

/* A table of these ends with NULL names. */
struct Field {
    const char *names; /* space-separated; they match in any case and go on in this spelling */
    FieldType type;
    FieldShape shape;
    const Field *members; /* FIELD_OBJECT; NULL for an object without fields */
    const char *words;    /* FIELD_TEXT: all that it may be besides ""; in a map, all its keys */
    Rule rule;            /* with `advice`: the refusal of FIELD_DENIED and of other words */
    const char *advice;
    FieldCheck *check;
    const char *argument; /* for `check` */
};

enum {
    WALK_DEPTH_MAX = 8 /* tables do not nest deeper */
};

struct Walk {
    Judge *judge;
    Arena *arena;
    Request *request;
    Findings *findings;
    const Field *field; /* the row being checked */
    const char *keys[WALK_DEPTH_MAX];
    size_t depth;
    /* What the checks gather for the last step. */
    Json *allowances;
    Strings unset_variables, links;
    size_t mount_count, reference_count;
    bool keeps_mknod;
};

/* Takes @value out of its parent. Always true, so that a check can end with it. */
bool field_drop(Json *value);
/* Removes the children of @parent that were dropped outside a walk. */
void field_sweep(Json *parent);
/* Whether @value is empty, or holds only values that are blank in this sense. */
bool field_is_blank(const Json *value);
/* "HostConfig.Binds" */
const char *field_path(const Walk *walk);
/* Always false: refuses "PATH "VALUE" ADVICE". */
bool field_refuse(Walk *walk, Rule rule, const char *value, const char *advice);

bool walk_is_libpod(const Walk *walk);
bool walk_on_podman(const Walk *walk);
/* The one of two spellings that the request's dialect uses. */
const char *walk_spell(const Walk *walk, const char *docker, const char *libpod);
/* The object that holds the host's side of a create or update: HostConfig, or the body itself. */
Json *walk_host_settings(Walk *walk);
/* Adds to the findings. */
bool walk_refer(Walk *walk, Reference reference);
