/* Shows one container, pod or network. */
#include "gateway/binds/binds.h"
#include "gateway/objects/handlers.h"
#include "gateway/objects/objects.h"

#include <string.h>

/* Both engines start the reply with the ID. */
static const char *leading_id(Arena *arena, Bytes reply) {
    const char *start = text_after(reply.data, "{\"Id\":\"");
    return start && strnlen(start, ID_LENGTH + 1) > ID_LENGTH && start[ID_LENGTH] == '"'
               ? arena_slice(arena, start, ID_LENGTH)
               : NULL;
}

static bool check_and_present(Exchange *exchange, Reply *reply) {
    Known *known = &exchange->gateway->objects->known;
    Json *container = json_parse_reply(exchange->arena, reply->body);
    if (!json_is(container, JSON_OBJECT))
        return exchange_complain(exchange, reply->status, NULL);
    Standing standing = object_standing(exchange, OBJECT_CONTAINER, container);
    if (standing < STANDING_SHARED)
        return ownership_missing(exchange, OBJECT_CONTAINER, exchange->request.name);
    const char *id = object_id(OBJECT_CONTAINER, container);
    if (standing == STANDING_OWN)
        known_add(known, OBJECT_CONTAINER, id);
    if (!json_get(object_labels(container), LABEL_BINDS)) {
        known_note_without_binds(known, id);
        return true;
    }
    binds_show_as_asked(exchange, container);
    reply->body = bytes_of(json_encode(exchange->arena, container));
    return true;
}

/* The reply itself shows the owner, so even a name costs no look-up. */
static bool inspect_container(Exchange *exchange) {
    const char *name = exchange->request.name;
    Reply reply;
    if (!ownership_is_name(name))
        return ownership_missing(exchange, OBJECT_CONTAINER, name);
    if (!exchange_call(exchange, &reply))
        return false;
    if (reply.status == 404)
        return ownership_missing(exchange, OBJECT_CONTAINER, name);
    if (reply.status != 200)
        return exchange_complain(exchange, reply.status,
                                 json_parse_reply(exchange->arena, reply.body));
    if (!known_is_without_binds(&exchange->gateway->objects->known,
                                leading_id(exchange->arena, reply.body)) &&
        !check_and_present(exchange, &reply))
        return false;
    reply.body = network_disguise_inspect(exchange, reply.body);
    return exchange_answer(exchange, &reply);
}

bool handle_inspect(Exchange *exchange) {
    if (exchange->request.route->object == OBJECT_CONTAINER)
        return inspect_container(exchange);
    Json *object = NULL;
    Reply reply;
    if (!ownership_resolve_route(exchange, &object) || !exchange_call(exchange, &reply))
        return false;
    if (reply.status == 200 && exchange->request.route->object == OBJECT_NETWORK &&
        object_standing(exchange, OBJECT_NETWORK, object) != STANDING_OWN) {
        Json *network = json_parse_reply(exchange->arena, reply.body);
        if (!list_hide_outside_members(exchange, network))
            return false;
        reply.body = bytes_of(json_encode(exchange->arena, network));
    }
    reply.body = network_disguise(exchange, reply.body);
    return exchange_answer(exchange, &reply);
}
