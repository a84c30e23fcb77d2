/* A prune is a list, then removals without force: the engine keeps whatever is in use. */
#include "gateway/handlers/objects/handlers.h"
#include "gateway/mounts/mounts.h"
#include "gateway/ownership/anonymous.h"
#include "gateway/ownership/imports.h"
#include "gateway/ownership/ownership.h"
#include "gateway/ownership/state.h"
#include "policy/routes/prune_filter.h"

#include <time.h>

static bool is_anonymous(const Context *context, const Json *volume) {
    return json_get(object_labels(volume), "com.docker.volume.anonymous") ||
           anonymous_is_own(context->gateway, context->engine, object_name(volume));
}

static bool is_prunable(const Exchange *exchange, const PruneFilter *filter, const Json *entry) {
    const Context *context = &exchange->context;
    switch (exchange->request.route->object) {
    case OBJECT_CONTAINER:
        return text_among(json_text(json_get(entry, "State")),
                          "created configured exited stopped dead") &&
               json_is_empty(json_get(entry, "Pod"));
    case OBJECT_POD:
        return text_among(json_text(json_get(entry, "Status")), "Exited Stopped");
    case OBJECT_VOLUME:
        return (is_anonymous(context, entry) ? filter->anonymous_volumes : filter->named_volumes) &&
               !import_is_running(context->gateway, object_name(entry));
    default:
        return !ownership_is_default_network(context, object_name(entry));
    }
}

static bool is_selected(const Exchange *exchange, const PruneFilter *filter, const Json *entry) {
    ObjectKind kind = exchange->request.route->object;
    const Json *created = json_get_folded(entry, kind == OBJECT_VOLUME ? "CreatedAt" : "Created");
    return ownership_of(&exchange->context, kind, entry) == OWNERSHIP_OWN &&
           !strings_match(&exchange->context.judge.policy->shared[kind], object_name(entry)) &&
           is_prunable(exchange, filter, entry) &&
           prune_filter_selects(filter, object_labels(entry), created);
}

static bool list_candidates(Exchange *exchange, Json **entries) {
    Context *context = &exchange->context;
    ObjectKind kind = exchange->request.route->object;
    /* In a dry run, no failed removal tells which volumes are in use. */
    const char *unused = request_flag(&exchange->request, "dryrun")
                             ? "?filters=%7B%22dangling%22%3A%5B%22true%22%5D%7D"
                             : "";
    if (kind != OBJECT_CONTAINER)
        return objects_list(context, kind, unused, entries);
    /* Only libpod's list tells the members of pods, which a container prune leaves alone. */
    return context_fetch_list(context,
                              native_path(context, "/containers/json?all=true&size=true&filters=%s",
                                          ownership_filter(context->arena, context->judge.project)),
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
    Arena *arena = exchange->context.arena;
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
    Context *context = &exchange->context;
    ObjectKind kind = exchange->request.route->object;
    const char *path = object_path(context, kind, object_removal_name(context, kind, entry));
    exchange_note_change(exchange);
    int status = context_ask(context, "DELETE", path, NULL, NULL);
    return status == 200 || status == 204;
}

bool handle_prune(Exchange *exchange) {
    Context *context = &exchange->context;
    Arena *arena = context->arena;
    ObjectKind kind = exchange->request.route->object;
    PruneFilter filter;
    Json *entries = NULL, *removed = json_new(arena, JSON_ARRAY);
    Strings names = {0};
    bool dry_run = request_flag(&exchange->request, "dryrun");
    if (!prune_filter_read(&context->judge, &exchange->request, (double)time(NULL), &filter) ||
        !list_candidates(exchange, &entries))
        return false;
    JSON_EACH(entry, entries) {
        if (context->judge.verdict.status || !is_selected(exchange, &filter, entry))
            continue;
        if (dry_run || remove_entry(exchange, entry)) {
            known_add(known_of(context), kind, object_id(kind, entry));
            json_push(removed, json_clone(arena, entry));
            strings_add(arena, &names, object_name(entry));
        }
    }
    mounts_removed(context, NULL);
    exchange->outcome = dry_run ? "a dry run" : strings_join(arena, &names, " ");
    return !context->judge.verdict.status &&
           exchange_answer_json(exchange, 200, report(exchange, removed));
}
