/* gateway/ownership: whose an object is. What is neither the project's nor `shared` does not exist
 * for clients. It uses gateway/core.
 *
 * It owns the cache of IDs and the records of anonymous volumes. Replies that it fetches live in
 * the context's arena. Nothing here changes an object. */
#pragma once

#include "backends/engine/objects.h"
#include "gateway/core/gateway.h"

/* In this order, so that they compare: a client may use all from OWNERSHIP_BUILT_IN on. */
typedef enum {
    OWNERSHIP_UNKNOWN, /* the look-up failed, and the verdict says why */
    OWNERSHIP_MISSING,
    OWNERSHIP_FOREIGN,
    OWNERSHIP_BUILT_IN, /* the engine's default bridge, or its `none` */
    OWNERSHIP_SHARED,
    OWNERSHIP_OWN,
} Ownership;

int ownership_open(Gateway *gateway);

/* From an inspect reply or a list entry of either dialect. */
Ownership ownership_of(const Context *context, ObjectKind kind, const Json *object);
/* Whether @name is that of the engine's default network, or of the project's that replaces it. */
bool ownership_is_default_network(const Context *context, const char *name);
/* Whether @name can be looked up as it is: it means one object to every engine. */
bool ownership_is_name(const char *name);
/* @others (may be NULL) and the labels that mark the project's objects. */
Json *ownership_labels(Arena *arena, const Project *project, const Json *others);
/* The encoded `filters` value that selects the project's objects. */
const char *ownership_filter(Arena *arena, const Project *project);

/* These run in a task. */

Ownership ownership_look_up(Context *context, ObjectKind kind, const char *name, Object *object);
/* The ownership of the object that has exactly this @name (may be NULL). An ID that starts with
 * @name does not count. */
Ownership ownership_of_name(Context *context, ObjectKind kind, const char *name);
/* Finds an object that the project may use, or fails with the engine's own 404. A known full ID
 * costs no round trip, and leaves object->inspect NULL. For a network, see network_resolve. */
bool ownership_resolve(Context *context, ObjectKind kind, const char *name, Object *object);
/* The same, but it always fetches object->inspect. */
bool ownership_inspect(Context *context, ObjectKind kind, const char *name, Object *object);
/* The project's containers: those that run, or with @all the others too. */
bool ownership_list_containers(Context *context, bool all, Json **entries);

/* Always false: the refusal to stop, change or remove a `shared` object. */
bool ownership_refuse_shared(Context *context, ObjectKind kind, const char *name);
/* Always false: the 409 for a name that an outside object holds. */
bool ownership_name_taken(Context *context, ObjectKind kind, const char *name);
