/* Shows one container, pod or network. */
#include "gateway/archives/health.h"
#include "gateway/handlers/objects/handlers.h"
#include "gateway/mounts/mounts.h"
#include "gateway/network/disguise.h"
#include "gateway/ownership/ownership.h"
#include "gateway/ownership/state.h"
#include "gateway/ownership/visible.h"

/* Shows binds and VolumesFrom as the client asked for them. */
static bool show_as_asked(Context *context, const Object *object, Reply *reply) {
    Json *container =
        object->inspect ? object->inspect : json_parse_reply(context->arena, reply->body);
    if (!json_is(container, JSON_OBJECT))
        return context_complain(context, reply->status, NULL);
    if (!json_get(object_labels(container), LABEL_BINDS) &&
        json_is_empty(JSON_AT(container, "HostConfig", "VolumesFrom"))) {
        known_note(known_of(context), object->id, TRAIT_SHOWN_AS_IT_IS, true);
        return true;
    }
    mounts_show_as_asked(context, container);
    if (!visible_name_volumes_from(context, container))
        return false;
    reply->body = bytes_of(json_encode(context->arena, container));
    return true;
}

static bool inspect_container(Exchange *exchange) {
    Context *context = &exchange->context;
    Reply *reply = &exchange->description;
    if (!known_is(known_of(context), exchange->object.id, TRAIT_SHOWN_AS_IT_IS) &&
        !show_as_asked(context, &exchange->object, reply))
        return false;
    reply->body = health_correct_inspect(context, reply->body);
    reply->body = network_disguise_inspect(context, network_name_modes(context, reply->body));
    return exchange_answer(exchange, reply);
}

bool handle_inspect(Exchange *exchange) {
    Context *context = &exchange->context;
    if (exchange->request.route->object == OBJECT_CONTAINER)
        return inspect_container(exchange);
    Reply reply;
    if (!exchange_call(exchange, &reply))
        return false;
    if (reply.status == 200 && exchange->request.route->object == OBJECT_NETWORK &&
        ownership_of(context, OBJECT_NETWORK, exchange->object.inspect) != OWNERSHIP_OWN) {
        Json *network = json_parse_reply(context->arena, reply.body);
        if (!visible_filter_members(context, network))
            return false;
        reply.body = bytes_of(json_encode(context->arena, network));
    }
    reply.body = network_disguise(context, reply.body);
    return exchange_answer(exchange, &reply);
}
