/* Lists. The client's filters reach the engine as they are, so they keep their meaning. */
#include "gateway/handlers/objects/handlers.h"
#include "gateway/handlers/objects/list_containers.h"
#include "gateway/handlers/steps/resolve.h"
#include "gateway/network/disguise.h"
#include "gateway/ownership/ownership.h"
#include "gateway/ownership/visible.h"

bool handle_list(Exchange *exchange) {
    Context *context = &exchange->context;
    ObjectKind kind = exchange->request.route->object;
    Reply reply;
    if (kind == OBJECT_CONTAINER)
        return list_containers(exchange);
    if (!exchange_call(exchange, &reply))
        return false;
    if (reply.status != 200)
        return exchange_answer(exchange, &reply);
    Json *answer = json_parse_reply(context->arena, reply.body);
    Json *entries = json_is(answer, JSON_OBJECT) ? json_get(answer, "Volumes") : answer;
    if (!json_is(entries, JSON_ARRAY) && !json_is(entries, JSON_NULL))
        return context_complain(context, reply.status, NULL);
    visible_filter_list(context, kind, entries);
    JSON_EACH(entry, kind == OBJECT_NETWORK ? entries : NULL)
        if (ownership_of(context, kind, entry) != OWNERSHIP_OWN &&
            !visible_filter_members(context, entry))
            return false;
    reply.body = network_disguise(context, bytes_of(json_encode(context->arena, answer)));
    return exchange_answer(exchange, &reply);
}

static bool name_own_running(Exchange *exchange, const char *key) {
    Context *context = &exchange->context;
    ObjectKind kind = exchange->request.route->object;
    Json *entries = NULL;
    if (!objects_list(context, kind, request_flag(&exchange->request, "all") ? "?all=1" : "",
                      &entries))
        return false;
    visible_filter_list(context, kind, entries);
    JSON_EACH(entry, entries)
        pairs_add(context->arena, &exchange->request.query, key, object_id(kind, entry));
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
        if (!resolve_name(&exchange->context, kind, query->items[i].value, &object))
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
                                json_parse_reply(exchange->context.arena, bytes_of(nothing)));
}
