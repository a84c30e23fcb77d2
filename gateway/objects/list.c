/* Lists. The client's filters reach the engine as they are, so they keep their meaning. */
#include "gateway/objects/handlers.h"
#include "gateway/objects/objects.h"

bool list_is_visible(Json *entry, void *data) {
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
    json_filter(entries, list_is_visible, exchange);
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
    json_filter(entries, list_is_visible, exchange);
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
