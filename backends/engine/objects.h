/* Containers, pods, volumes, networks and execs, as the engines describe them. */
#pragma once

#include "backends/engine/context.h"

enum {
    ID_LENGTH = 64
};

typedef struct {
    const char *id; /* the full ID; a volume's name */
    bool shared;    /* the project may use it, but not stop, change or remove it */
    Json *inspect;  /* the engine's reply, if it was fetched */
} Object;

bool is_full_id(const char *text);
const char *object_noun(ObjectKind kind);

/* These read an inspect reply or a list entry of either dialect. */
const char *object_id(ObjectKind kind, const Json *object);
const char *object_name(const Json *object);
const Json *object_labels(const Json *object);

/* These read a container's inspect reply. */
int64_t container_pid(const Json *inspect);         /* 0 unless it has its mounts */
bool container_is_initialised(const Json *inspect); /* it has its mounts, but does not run yet */
bool container_runs(const Json *inspect);           /* or is paused */

/* A path in the engine's own API, without a version. */
const char *native_path(const Context *context, const char *format, ...) FORMAT(2, 3);
/* Where the gateway's own requests about the object @name go. */
const char *object_path(const Context *context, ObjectKind kind, const char *name);
const char *object_inspect_path(const Context *context, ObjectKind kind, const char *name);
/* What to call @object, an inspect reply or a list entry, in a request to remove it. */
const char *object_removal_name(const Context *context, ObjectKind kind, const Json *object);
/* Always false: the 404 that the engine gives for a name that it does not know. */
bool object_not_found(Context *context, ObjectKind kind, const char *name);

/* These run in a task. */

/* @query is "" or starts with `?`. */
bool objects_list(Context *context, ObjectKind kind, const char *query, Json **entries);
/* The Docker-style reply, whoever owns the container. */
bool container_inspect(Context *context, const char *id, Json **inspect);
/* Removes a container that does not run, with its anonymous volumes. */
void container_remove(Engine *engine, const char *id);
