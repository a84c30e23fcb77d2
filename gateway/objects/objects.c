/* Containers, pods, volumes and networks as the engines describe them. */
#include "gateway/objects/objects.h"

#include "common/base/url.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

int objects_open(Gateway *gateway) {
    gateway->objects = calloc(1, sizeof *gateway->objects);
    return gateway->objects ? 0 : -ENOMEM;
}

void objects_close(Gateway *gateway) {
    network_remove_unused(gateway);
}

void objects_engine_found(Gateway *gateway, Engine *engine) {
    network_start_sweeping(gateway, engine);
    anonymous_forget_missing(gateway, engine);
}

TaskLock *objects_lock_names(Exchange *exchange) {
    const Route *route = exchange->request.route;
    bool removes = route->action == ACTION_REMOVE || route->action == ACTION_PRUNE;
    bool needed = route->object == OBJECT_VOLUME
                      ? (route->flags & ROUTE_CHANGES) && route->action != ACTION_VOLUME_IMPORT
                      : route->object == OBJECT_NETWORK && removes;
    const Reference *reference = NULL;
    LIST_EACH(reference, exchange->findings.references)
        needed |= reference->kind == OBJECT_VOLUME;
    return needed ? task_lock(&exchange->gateway->objects->names_lock) : NULL;
}

const char *object_noun(ObjectKind kind) {
    static const char *const nouns[OBJECT_KINDS] = {
        [OBJECT_CONTAINER] = "container", [OBJECT_POD] = "pod",   [OBJECT_VOLUME] = "volume",
        [OBJECT_NETWORK] = "network",     [OBJECT_EXEC] = "exec",
    };
    return nouns[kind];
}

const char *object_id(ObjectKind kind, const Json *object) {
    return json_text_or(json_get_folded(object, kind == OBJECT_VOLUME ? "Name" : "Id"), "");
}

const char *object_name(const Json *object) {
    const char *name = json_text_or(json_get_folded(object, "Name"), "");
    /* The names with a second slash are the aliases of links. */
    JSON_EACH(candidate, json_get(object, "Names"))
        if (!json_is_empty(candidate) && !strchr(json_text_or(candidate, "//") + 1, '/'))
            name = candidate->text;
    return name + (*name == '/');
}

const Json *object_labels(const Json *object) {
    const Json *labels = JSON_AT(object, "Config", "Labels");
    return labels ? labels : json_get_folded(object, "Labels");
}

Standing object_standing(const Exchange *exchange, ObjectKind kind, const Json *object) {
    const Json *labels = object_labels(object);
    const char *name = object_name(object);
    if (text_equals(json_text(json_get(labels, LABEL_ROOT)), exchange->judge.project->root))
        return STANDING_OWN;
    /* A wide `shared` pattern must not hand out the volume that holds a whole root. */
    if (!json_is_empty(json_get(labels, LABEL_INTERNAL)))
        return STANDING_FOREIGN;
    if (kind == OBJECT_VOLUME && anonymous_is_own(exchange->gateway, exchange->engine, name))
        return STANDING_OWN;
    if (kind == OBJECT_NETWORK && text_equals(name, "host"))
        return STANDING_FOREIGN;
    if (kind == OBJECT_NETWORK &&
        (text_equals(name, "none") || network_is_default_name(exchange, name)))
        return STANDING_BUILT_IN;
    return strings_match(&exchange->judge.policy->shared[kind], name) ? STANDING_SHARED
                                                                      : STANDING_FOREIGN;
}

/* Podman's Docker-style network routes inspect every container on the engine. */
static bool asks_libpod(const Exchange *exchange, ObjectKind kind) {
    return kind == OBJECT_POD ||
           (kind == OBJECT_NETWORK && exchange->engine->traits.kind == ENGINE_PODMAN);
}

const char *object_path(const Exchange *exchange, ObjectKind kind, const char *name) {
    return arena_format(exchange->arena, "%s/%s%s/%s", asks_libpod(exchange, kind) ? "/libpod" : "",
                        object_noun(kind), kind == OBJECT_EXEC ? "" : "s",
                        url_escaped(exchange->arena, name));
}

/* Given an ID, Podman overlooks the containers that use a network, and removes it from under them.
 */
const char *object_removal_name(const Exchange *exchange, ObjectKind kind, const Json *object) {
    return kind == OBJECT_NETWORK && exchange->engine->traits.kind == ENGINE_PODMAN
               ? object_name(object)
               : object_id(kind, object);
}

bool object_has_json_route(const Exchange *exchange, ObjectKind kind) {
    return asks_libpod(exchange, kind) || kind == OBJECT_CONTAINER || kind == OBJECT_EXEC;
}

bool objects_list(Exchange *exchange, ObjectKind kind, const char *query, Json **entries) {
    const char *path = arena_format(exchange->arena, "%s/%ss%s%s",
                                    asks_libpod(exchange, kind) ? "/libpod" : "", object_noun(kind),
                                    object_has_json_route(exchange, kind) ? "/json" : "", query);
    if (kind != OBJECT_VOLUME)
        return exchange_fetch_list(exchange, path, entries);
    if (!exchange_fetch(exchange, path, entries))
        return false;
    *entries = json_get(*entries, "Volumes");
    return true;
}

bool objects_list_own_containers(Exchange *exchange, const char *query, Json **entries) {
    Arena *arena = exchange->arena;
    const char *filter = ownership_filter(arena, exchange->judge.project);
    return objects_list(exchange, OBJECT_CONTAINER,
                        arena_format(arena, "?filters=%s%s", filter, query), entries);
}
