/* Events. Only containers' carry labels, and Podman takes any one label of a filter as enough,
 * so the client's filters go to the engine unchanged and each event is placed here. */
#include "gateway/objects/handlers.h"
#include "gateway/objects/objects.h"

static bool may_see(Exchange *exchange, ObjectKind kind, const char *id) {
    const Known *known = &exchange->gateway->objects->known;
    if (!id || known_has(known, kind, id))
        return id != NULL;
    Standing standing = ownership_look_up(exchange, kind, id, &(Object){0});
    return standing >= STANDING_SHARED ||
           (standing <= STANDING_MISSING && known_had(known, kind, id));
}

static bool is_of_visible_container(Exchange *exchange, const char *id, Json *attributes) {
    Arena *arena = exchange->arena;
    /* Podman leaves the labels out of some events. */
    if (exchange->engine->traits.kind == ENGINE_PODMAN && !json_get(attributes, LABEL_ROOT))
        return may_see(exchange, OBJECT_CONTAINER, id);
    Json *container = json_new(arena, JSON_OBJECT);
    json_set(container, "Name", json_clone(arena, json_get(attributes, "name")));
    json_set(container, "Labels", json_clone(arena, attributes));
    Standing standing = object_standing(exchange, OBJECT_CONTAINER, container);
    if (standing == STANDING_OWN)
        known_add(&exchange->gateway->objects->known, OBJECT_CONTAINER, id);
    return standing >= STANDING_SHARED;
}

static bool is_visible(Exchange *exchange, const Json *event) {
    const char *type = json_text(json_get(event, "Type"));
    const char *id = json_text(JSON_AT(event, "Actor", "ID"));
    Json *attributes = JSON_AT(event, "Actor", "Attributes");
    const char *container = json_text(json_get(attributes, "container"));
    bool podman = exchange->engine->traits.kind == ENGINE_PODMAN;
    if (text_equals(type, "container"))
        return is_of_visible_container(exchange, id, attributes);
    if (text_equals(type, "pod"))
        return may_see(exchange, OBJECT_POD, id);
    if (text_equals(type, "volume"))
        return may_see(exchange, OBJECT_VOLUME,
                       podman ? json_text(json_get(attributes, "name")) : id) &&
               (!container || may_see(exchange, OBJECT_CONTAINER, container));
    if (text_equals(type, "network") &&
        text_among(json_text(json_get(event, "Action")), "connect disconnect"))
        return may_see(exchange, OBJECT_CONTAINER, podman ? id : container);
    if (text_equals(type, "network"))
        return !network_is_default_name(
                   exchange, json_text(json_get(attributes, podman ? "network" : "name"))) &&
               may_see(exchange, OBJECT_NETWORK, id);
    return text_equals(type, "image");
}

static Bytes filter_event(Exchange *exchange, Bytes line) {
    return is_visible(exchange, json_parse_reply(exchange->arena, line))
               ? network_disguise(exchange, line)
               : (Bytes){0};
}

bool handle_events(Exchange *exchange) {
    Reply reply;
    if (!exchange_open(exchange, &reply))
        return false;
    return reply.status == 200 ? exchange_hand_over_lines(exchange, &reply, filter_event)
                               : exchange_hand_over(exchange, &reply);
}
