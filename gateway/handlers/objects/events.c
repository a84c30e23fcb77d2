/* Events. Only those of containers carry labels, and Podman takes any one label of a filter as a
 * match. So the client's filters go to the engine unchanged, and each event's owner is checked
 * here. */
#include "backends/engine/backend.h"
#include "gateway/handlers/objects/handlers.h"
#include "gateway/network/disguise.h"
#include "gateway/ownership/ownership.h"
#include "gateway/ownership/state.h"

static bool may_see(Context *context, ObjectKind kind, const char *id) {
    const Known *known = known_of(context);
    if (!id || known_has(known, kind, id))
        return id != NULL;
    Ownership ownership = ownership_look_up(context, kind, id, &(Object){0});
    return ownership >= OWNERSHIP_SHARED ||
           (ownership <= OWNERSHIP_MISSING && known_had(known, kind, id));
}

static bool is_of_visible_container(Context *context, const char *id, Json *attributes) {
    Arena *arena = context->arena;
    if (!context->engine->backend->events.always_has_labels && !json_get(attributes, LABEL_ROOT))
        return may_see(context, OBJECT_CONTAINER, id);
    Json *container = json_new(arena, JSON_OBJECT);
    json_set(container, "Name", json_clone(arena, json_get(attributes, "name")));
    json_set(container, "Labels", json_clone(arena, attributes));
    Ownership ownership = ownership_of(context, OBJECT_CONTAINER, container);
    if (ownership == OWNERSHIP_OWN)
        known_add(known_of(context), OBJECT_CONTAINER, id);
    return ownership >= OWNERSHIP_SHARED;
}

/* The attribute of that @key, or without a key the actor's ID. */
static const char *name_in(const Json *event, const char *key) {
    return json_text(key ? JSON_AT(event, "Actor", "Attributes", key)
                         : JSON_AT(event, "Actor", "ID"));
}

static bool is_visible(Context *context, const Json *event) {
    const Backend *backend = context->engine->backend;
    const char *type = json_text(json_get(event, "Type"));
    const char *id = name_in(event, NULL), *container = name_in(event, "container");
    if (text_equals(type, "container"))
        return is_of_visible_container(context, id, JSON_AT(event, "Actor", "Attributes"));
    if (text_equals(type, "pod"))
        return may_see(context, OBJECT_POD, id);
    if (text_equals(type, "volume"))
        return may_see(context, OBJECT_VOLUME, name_in(event, backend->events.volume)) &&
               (!container || may_see(context, OBJECT_CONTAINER, container));
    if (text_equals(type, "network") &&
        text_among(json_text(json_get(event, "Action")), "connect disconnect"))
        return may_see(context, OBJECT_CONTAINER,
                       name_in(event, backend->events.connected_container));
    if (text_equals(type, "network"))
        return !ownership_is_default_network(context, name_in(event, backend->events.network)) &&
               may_see(context, OBJECT_NETWORK, id);
    return text_equals(type, "image");
}

static Bytes filter_event(Context *context, Bytes line) {
    return is_visible(context, json_parse_reply(context->arena, line))
               ? network_disguise(context, line)
               : (Bytes){0};
}

bool handle_events(Exchange *exchange) {
    Reply reply;
    if (!exchange_open(exchange, &reply))
        return false;
    return reply.status == 200 ? exchange_hand_over_lines(exchange, &reply, filter_event)
                               : exchange_hand_over(exchange, &reply);
}
