/* A prune is a list, then removals without force: the engine keeps whatever is in use. */
#include "gateway/binds/binds.h"
#include "gateway/objects/handlers.h"
#include "gateway/objects/objects.h"
#include "policy/routes/prune_filter.h"

#include <time.h>

static bool is_anonymous(const Exchange *exchange, const Json *volume) {
    return json_get(object_labels(volume), "com.docker.volume.anonymous") ||
           anonymous_is_own(exchange->gateway, exchange->engine, object_name(volume));
}

static bool is_prunable(const Exchange *exchange, const PruneFilter *filter, const Json *entry) {
    switch (exchange->request.route->object) {
    case OBJECT_CONTAINER:
        return text_among(json_text(json_get(entry, "State")),
                          "created configured exited stopped dead") &&
               json_is_empty(json_get(entry, "Pod"));
    case OBJECT_POD:
        return text_among(json_text(json_get(entry, "Status")), "Exited Stopped");
    case OBJECT_VOLUME:
        return (is_anonymous(exchange, entry) ? filter->anonymous_volumes
                                              : filter->named_volumes) &&
               !volume_is_busy(exchange->gateway, object_name(entry));
    default:
        return !network_is_default_name(exchange, object_name(entry));
    }
}

static bool is_selected(const Exchange *exchange, const PruneFilter *filter, const Json *entry) {
    ObjectKind kind = exchange->request.route->object;
    const Json *created = json_get_folded(entry, kind == OBJECT_VOLUME ? "CreatedAt" : "Created");
    return object_standing(exchange, kind, entry) == STANDING_OWN &&
           !strings_match(&exchange->judge.policy->shared[kind], object_name(entry)) &&
           is_prunable(exchange, filter, entry) &&
           prune_filter_selects(filter, object_labels(entry), created);
}

static bool list_candidates(Exchange *exchange, Json **entries) {
    ObjectKind kind = exchange->request.route->object;
    /* In a dry run, no failed removal tells which volumes are in use. */
    const char *unused = request_flag(&exchange->request, "dryrun")
                             ? "?filters=%7B%22dangling%22%3A%5B%22true%22%5D%7D"
                             : "";
    if (kind != OBJECT_CONTAINER)
        return objects_list(exchange, kind, unused, entries);
    /* Only libpod's list tells the members of pods, which a container prune leaves alone. */
    bool podman = exchange->engine->traits.kind == ENGINE_PODMAN;
    return exchange_fetch_list(
        exchange,
        arena_format(exchange->arena, "%s/containers/json?all=true&size=true&filters=%s",
                     podman ? "/libpod" : "",
                     ownership_filter(exchange->arena, exchange->judge.project)),
        entries);
}

static int64_t size_of(const Json *entry) {
    return json_integer_or(json_get(entry, "SizeRw"),
                           json_integer_or(JSON_AT(entry, "Size", "rwSize"), 0));
}

static Json *report(const Exchange *exchange, const Json *removed) {
    static const char *const lists[OBJECT_KINDS] = {[OBJECT_CONTAINER] = "ContainersDeleted",
                                                    [OBJECT_VOLUME] = "VolumesDeleted",
                                                    [OBJECT_NETWORK] = "NetworksDeleted"};
    Arena *arena = exchange->arena;
    ObjectKind kind = exchange->request.route->object;
    bool libpod = exchange->request.dialect == DIALECT_LIBPOD;
    Json *items = json_new(arena, JSON_ARRAY);
    int64_t space = 0;
    JSON_EACH(entry, removed) {
        const char *name = kind == OBJECT_NETWORK ? object_name(entry) : object_id(kind, entry);
        Json *item =
            json_push(items, libpod ? json_new(arena, JSON_OBJECT) : json_new_string(arena, name));
        json_set_string(arena, item, kind == OBJECT_NETWORK ? "Name" : "Id", name);
        json_set(item, "Size", json_new_integer(arena, size_of(entry)));
        space += size_of(entry);
    }
    if (libpod)
        return items;
    Json *summary = json_new(arena, JSON_OBJECT);
    json_set(summary, lists[kind], items);
    if (kind != OBJECT_NETWORK)
        json_set(summary, "SpaceReclaimed", json_new_integer(arena, space));
    return summary;
}

static bool remove_entry(Exchange *exchange, const Json *entry) {
    ObjectKind kind = exchange->request.route->object;
    const char *path = object_path(exchange, kind, object_removal_name(exchange, kind, entry));
    int status = exchange_ask(exchange, "DELETE", path, NULL, NULL);
    return status == 200 || status == 204;
}

bool handle_prune(Exchange *exchange) {
    Arena *arena = exchange->arena;
    ObjectKind kind = exchange->request.route->object;
    PruneFilter filter;
    Json *entries = NULL, *removed = json_new(arena, JSON_ARRAY);
    Strings names = {0};
    bool dry_run = request_flag(&exchange->request, "dryrun");
    if (!prune_filter_read(&exchange->judge, &exchange->request, (double)time(NULL), &filter) ||
        !list_candidates(exchange, &entries))
        return false;
    JSON_EACH(entry, entries) {
        if (exchange->judge.verdict.status || !is_selected(exchange, &filter, entry))
            continue;
        if (dry_run || remove_entry(exchange, entry)) {
            known_add(&exchange->gateway->objects->known, kind, object_id(kind, entry));
            json_push(removed, json_clone(arena, entry));
            strings_add(arena, &names, object_name(entry));
        }
    }
    binds_removed(exchange);
    exchange->outcome = dry_run ? "a dry run" : strings_join(arena, &names, " ");
    return !exchange->judge.verdict.status &&
           exchange_answer_json(exchange, 200, report(exchange, removed));
}
