/* What the files of gateway/objects share, and what the relay calls. */
#pragma once

#include "gateway/objects/known.h"
#include "gateway/objects/ownership.h"

enum {
    NETWORK_NAME_SIZE = 256,
    NETWORK_NAMES_KEPT = 16
};

typedef struct Objects {
    Known known;
    /* A volume has no ID, and Podman removes a network by name. Such a name must not change hands
     * between a check and its use. */
    TaskLock names_lock;
    struct Import *imports; /* into volumes: too long to hold that lock */
    struct {
        char id[ID_LENGTH + 1], name[NETWORK_NAME_SIZE];
    } network_names[NETWORK_NAMES_KEPT];
    size_t network_names_added;
    TaskLock count_lock; /* for limits.containers */
    TaskLock network_lock;
    bool network_may_exist[ENGINE_KINDS], sweeping;
    uint64_t network_needed_at;
    unsigned anonymous_added;
    struct Forwarder *forwarders;
} Objects;

int objects_open(Gateway *gateway);
void objects_close(Gateway *gateway);
void objects_engine_found(Gateway *gateway, Engine *engine);
/* Takes names_lock if this request needs it; else NULL. */
TaskLock *objects_lock_names(Exchange *exchange);

typedef enum {
    STANDING_UNKNOWN, /* the look-up failed, and the verdict says why */
    STANDING_MISSING,
    STANDING_FOREIGN,
    STANDING_BUILT_IN, /* the engine's default bridge, or its `none` */
    STANDING_SHARED,
    STANDING_OWN,
} Standing;

const char *object_noun(ObjectKind kind);
/* These read an inspect reply or a list entry of either dialect. */
const char *object_id(ObjectKind kind, const Json *object);
const char *object_name(const Json *object);
const Json *object_labels(const Json *object);
Standing object_standing(const Exchange *exchange, ObjectKind kind, const Json *object);
/* Where the gateway's own request for @name goes. */
const char *object_path(const Exchange *exchange, ObjectKind kind, const char *name);
/* What to call @object, an inspect reply or a list entry, in a request to remove it. */
const char *object_removal_name(const Exchange *exchange, ObjectKind kind, const Json *object);
/* Whether `/json` follows that path in an inspect or a list. */
bool object_has_json_route(const Exchange *exchange, ObjectKind kind);
/* Lists the engine's objects. @query starts with `?`, or for the project's containers with `&`. */
bool objects_list_own_containers(Exchange *exchange, const char *query, Json **entries);
bool objects_list(Exchange *exchange, ObjectKind kind, const char *query, Json **entries);

/* For json_filter, given the exchange. */
bool list_is_visible(Json *entry, void *data);
Handler list_containers;
/* Takes outside containers off the members of a shared network. */
bool list_hide_outside_members(Exchange *exchange, Json *network);

/* Whether @name can be looked up as it is, meaning one object to either engine. */
bool ownership_is_name(const char *name);
/* @others (may be NULL) and the labels that mark the project's objects. */
Json *ownership_labels(Arena *arena, const Project *project, const Json *others);
/* Always false: the refusal to stop, change or remove a `shared` object. */
bool ownership_refuse_shared(Exchange *exchange, ObjectKind kind, const char *name);
Standing ownership_look_up(Exchange *exchange, ObjectKind kind, const char *name, Object *object);
/* Always false: the 404 that the engine gives for a name that it does not know. */
bool ownership_missing(Exchange *exchange, ObjectKind kind, const char *name);
/* Always false: the 409 for a name that an outside object holds. */
bool ownership_name_taken(Exchange *exchange, ObjectKind kind, const char *name);
/* Resolves the route's name, if it has one, in place. With @inspect, also fetches the object. */
bool ownership_resolve_route(Exchange *exchange, Json **inspect);
/* Resolves what the body names, and makes its implicit volumes. */
bool references_resolve(Exchange *exchange);

bool network_ensure_default(Exchange *exchange, Object *object);
bool network_is_default_name(const Exchange *exchange, const char *name);
/* @reply with the project's default network looking like the engine's. */
Bytes network_disguise(const Exchange *exchange, Bytes reply);
/* For a container's inspect reply: also fills in the addresses that only the default network has.
 */
Bytes network_disguise_inspect(const Exchange *exchange, Bytes reply);
/* @reply with each container's network mode as a name, where the engine was given an ID. */
Bytes network_name_modes(Exchange *exchange, Bytes reply);
/* The same for the `VolumesFrom` of an inspect reply. */
bool volumes_from_name(Exchange *exchange, Json *container);
/* The same for the reply to a removal, where Podman 4 repeats what it was asked for. */
Bytes removal_report_name(const Exchange *exchange, Bytes reply);
/* Removes the default network from now on whenever it has been unused for a while. */
void network_start_sweeping(Gateway *gateway, const Engine *engine);
void network_remove_unused(Gateway *gateway);

/* Anonymous volumes cannot be labelled, so the project's are recorded in its state directory. */
bool anonymous_is_own(const Gateway *gateway, const Engine *engine, const char *name);
/* Records those of the container that was just created. */
bool anonymous_adopt(Exchange *exchange, const char *container);
void anonymous_forget_missing(Gateway *gateway, Engine *engine);

/* Whether an archive is being imported into the volume @name, which must then keep its name. */
bool volume_is_busy(const Gateway *gateway, const char *name);
/* False, with a 409, if the route's object is such a volume. */
bool volume_require_idle(Exchange *exchange);
