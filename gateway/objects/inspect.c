/* Shows one container, pod or network. */
#include "gateway/archives/freezer.h"
#include "gateway/archives/health.h"
#include "gateway/binds/binds.h"
#include "gateway/objects/handlers.h"
#include "gateway/objects/objects.h"

#include <string.h>

enum {
    INSPECT_ROUNDS = 5
};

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
    if (!json_get(object_labels(container), LABEL_BINDS) &&
        json_is_empty(JSON_AT(container, "HostConfig", "VolumesFrom"))) {
        known_note(known, id, TRAIT_SHOWN_AS_IT_IS, true);
        return true;
    }
    binds_show_as_asked(exchange, container);
    if (!volumes_from_name(exchange, container))
        return false;
    reply->body = bytes_of(json_encode(exchange->arena, container));
    return true;
}

/* A pause for a copy is the gateway's own affair, so a reply that shows one is asked for again. */
static bool call_between_copies(Exchange *exchange, Reply *reply) {
    for (int round = 1;; round++) {
        unsigned clock = freezer_clock(exchange->gateway);
        if (!exchange_call(exchange, reply))
            return false;
        if (round == INSPECT_ROUNDS || !freezer_clock(exchange->gateway) ||
            !bytes_find(reply->body, "\"Paused\":true") ||
            !freezer_interfered(exchange, leading_id(exchange->arena, reply->body), clock))
            return true;
    }
}

/* The reply itself shows the owner, so even a name costs no look-up. */
static bool inspect_container(Exchange *exchange) {
    const char *name = exchange->request.name;
    Reply reply;
    if (!ownership_is_name(name))
        return ownership_missing(exchange, OBJECT_CONTAINER, name);
    if (!call_between_copies(exchange, &reply))
        return false;
    if (reply.status == 404)
        return ownership_missing(exchange, OBJECT_CONTAINER, name);
    if (reply.status != 200)
        return exchange_complain(exchange, reply.status,
                                 json_parse_reply(exchange->arena, reply.body));
    if (!known_is(&exchange->gateway->objects->known, leading_id(exchange->arena, reply.body),
                  TRAIT_SHOWN_AS_IT_IS) &&
        !check_and_present(exchange, &reply))
        return false;
    reply.body = health_mend_inspect(exchange, reply.body);
    reply.body = network_disguise_inspect(exchange, network_name_modes(exchange, reply.body));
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
