/* Lists. The client's filters reach the engine as they are, so they keep their meaning. */
#include "gateway/binds/binds.h"
#include "gateway/objects/handlers.h"
#include "gateway/objects/objects.h"

static bool is_visible(Json *entry, void *data) {
    Exchange *exchange = data;
    ObjectKind kind = exchange->request.route->object;
    Standing standing = object_standing(exchange, kind, entry);
    if (standing == STANDING_OWN)
        known_add(&exchange->gateway->objects->known, kind, object_id(kind, entry));
    /* The engine's default network is listed in its place. */
    return standing >= STANDING_BUILT_IN &&
           !(kind == OBJECT_NETWORK &&
             text_equals(object_name(entry), exchange->judge.project->network));
}

static bool is_visible_member(Json *member, void *data) {
    Exchange *exchange = data;
    return known_has(&exchange->gateway->objects->known, OBJECT_CONTAINER, member->key) ||
           strings_match(&exchange->judge.policy->shared[OBJECT_CONTAINER], object_name(member));
}

bool list_hide_outside_members(Exchange *exchange, Json *network) {
    Json *members = json_get_folded(network, "Containers"), *own = NULL;
    if (!json_is(members, JSON_OBJECT) || !json_first(members))
        return true;
    if (!objects_list_own_containers(exchange, "", &own))
        return false;
    JSON_EACH(container, own)
        known_add(&exchange->gateway->objects->known, OBJECT_CONTAINER,
                  object_id(OBJECT_CONTAINER, container));
    json_filter(members, is_visible_member, exchange);
    return true;
}

/* A filter that names an object must not tell whether an outside one exists. */
static bool resolve_filters(Exchange *exchange, Json *filters) {
    JSON_EACH(filter, filters) {
        JSON_EACH(value, filter) {
            Object container;
            if (text_equals(filter->key, "network") &&
                network_is_default_name(exchange, value->key))
                value->key = exchange->judge.project->network;
            if (!text_among(filter->key, "before since"))
                continue;
            if (!ownership_resolve(exchange, OBJECT_CONTAINER, value->key, &container))
                return false;
            value->key = container.id;
        }
    }
    return true;
}

/* With `shared` containers the engine lists all, so it cannot be the one to count. */
static int64_t take_limit(Exchange *exchange) {
    Pairs *query = &exchange->request.query;
    int64_t limit = 0;
    if (!text_to_integer(pairs_get(query, "limit"), &limit) || limit <= 0)
        text_to_integer(pairs_get(query, "last"), &limit);
    pairs_remove(query, "limit");
    pairs_remove(query, "last");
    if (limit > 0)
        pairs_set(exchange->arena, query, "all", "true");
    return limit > 0 ? limit : INT64_MAX;
}

static bool is_within_limit(Json *entry, void *left) {
    (void)entry;
    return (*(int64_t *)left)-- > 0;
}

static void keep_newest(const Exchange *exchange, Json *entries, int64_t limit) {
    /* Podman lists the oldest first. */
    for (int64_t extra = (int64_t)json_count(entries) - limit;
         exchange->engine->traits.kind == ENGINE_PODMAN && extra > 0; extra--)
        json_detach(entries, json_first(entries));
    json_filter(entries, is_within_limit, &limit);
}

static bool list_containers(Exchange *exchange) {
    Arena *arena = exchange->arena;
    Request *request = &exchange->request;
    bool sharing = exchange->judge.policy->shared[OBJECT_CONTAINER].count > 0;
    int64_t limit = sharing ? take_limit(exchange) : INT64_MAX;
    Json *filters = request_filters(arena, request);
    if (!resolve_filters(exchange, filters))
        return false;
    /* Both engines require every label of a container list's filter. */
    if (!sharing)
        ownership_add_filter(arena, exchange->judge.project, filters);
    pairs_set(arena, &request->query, "filters", json_encode(arena, filters));
    Reply reply;
    if (!exchange_call(exchange, &reply))
        return false;
    if (reply.status == 200 && (sharing || bytes_find(reply.body, "\"" LABEL_BINDS "\""))) {
        Json *entries = json_parse_reply(arena, reply.body);
        if (!json_is(entries, JSON_ARRAY))
            return exchange_complain(exchange, reply.status, NULL);
        json_filter(entries, is_visible, exchange);
        keep_newest(exchange, entries, limit);
        JSON_EACH(entry, entries)
            if (json_get(object_labels(entry), LABEL_BINDS))
                binds_show_as_asked(exchange, entry);
        reply.body = bytes_of(json_encode(arena, entries));
    }
    reply.body = network_disguise(exchange, reply.body);
    return exchange_answer(exchange, &reply);
}

bool handle_list(Exchange *exchange) {
    ObjectKind kind = exchange->request.route->object;
    Reply reply;
    if (kind == OBJECT_CONTAINER)
        return list_containers(exchange);
    if (!exchange_call(exchange, &reply))
        return false;
    if (reply.status != 200)
        return exchange_answer(exchange, &reply);
    Json *answer = json_parse_reply(exchange->arena, reply.body);
    Json *entries = json_is(answer, JSON_OBJECT) ? json_get(answer, "Volumes") : answer;
    if (!json_is(entries, JSON_ARRAY) && !json_is(entries, JSON_NULL))
        return exchange_complain(exchange, reply.status, NULL);
    json_filter(entries, is_visible, exchange);
    JSON_EACH(entry, kind == OBJECT_NETWORK ? entries : NULL)
        if (object_standing(exchange, kind, entry) != STANDING_OWN &&
            !list_hide_outside_members(exchange, entry))
            return false;
    reply.body = network_disguise(exchange, bytes_of(json_encode(exchange->arena, answer)));
    return exchange_answer(exchange, &reply);
}

static bool name_own_running(Exchange *exchange, const char *key) {
    ObjectKind kind = exchange->request.route->object;
    Json *entries = NULL;
    if (!objects_list(exchange, kind, request_flag(&exchange->request, "all") ? "?all=1" : "",
                      &entries))
        return false;
    json_filter(entries, is_visible, exchange);
    JSON_EACH(entry, entries)
        pairs_add(exchange->arena, &exchange->request.query, key, object_id(kind, entry));
    return true;
}

/* Without names Podman reports on everything, so the project's are named. */
bool handle_stats(Exchange *exchange) {
    ObjectKind kind = exchange->request.route->object;
    const char *key = kind == OBJECT_POD ? "namesOrIDs" : "containers";
    Pairs *query = &exchange->request.query;
    for (size_t i = 0; i < query->count; i++) {
        Object object;
        if (!text_equals(query->items[i].key, key))
            continue;
        if (!ownership_resolve(exchange, kind, query->items[i].value, &object))
            return false;
        query->items[i].value = object.id;
    }
    if (!pairs_get(query, key) && !name_own_running(exchange, key))
        return false;
    pairs_remove(query, "all");
    if (pairs_get(query, key))
        return exchange_relay(exchange);
    const char *nothing = kind == OBJECT_POD ? "[]" : "{\"Error\":null,\"Stats\":[]}";
    return exchange_answer_json(exchange, 200,
                                json_parse_reply(exchange->arena, bytes_of(nothing)));
}
