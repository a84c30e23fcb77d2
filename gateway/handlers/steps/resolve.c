#include "gateway/handlers/steps/resolve.h"

#include "gateway/archives/freezer.h"
#include "gateway/network/network.h"
#include "gateway/ownership/ownership.h"
#include "gateway/ownership/state.h"
#include "policy/fields/body.h"

#include <string.h>

enum {
    INSPECT_ROUNDS = 5
};

bool resolve_name(Context *context, ObjectKind kind, const char *name, Object *object) {
    return kind == OBJECT_NETWORK ? network_resolve(context, name, object)
                                  : ownership_resolve(context, kind, name, object);
}

/* Both engines start the reply with the ID. */
static const char *leading_id(Arena *arena, Bytes reply) {
    const char *start = text_after(reply.data, "{\"Id\":\"");
    return start && strnlen(start, ID_LENGTH + 1) > ID_LENGTH && start[ID_LENGTH] == '"'
               ? arena_slice(arena, start, ID_LENGTH)
               : NULL;
}

/* Clients should not see the pauses that copies cause, so a reply that shows one is asked for
 * again. */
static bool call_between_copies(Exchange *exchange, Reply *reply) {
    Context *context = &exchange->context;
    for (int round = 1;; round++) {
        unsigned clock = freezer_clock(context->gateway);
        if (!exchange_call(exchange, reply))
            return false;
        if (round == INSPECT_ROUNDS || !freezer_clock(context->gateway) ||
            !bytes_find(reply->body, "\"Paused\":true") ||
            !freezer_interfered(context, leading_id(context->arena, reply->body), clock))
            return true;
    }
}

/* The request itself is the look-up, which saves a round trip. */
static bool resolve_from_reply(Exchange *exchange) {
    Context *context = &exchange->context;
    const char *name = exchange->request.name;
    Reply *reply = &exchange->description;
    Object *container = &exchange->object;
    if (!ownership_is_name(name))
        return object_not_found(context, OBJECT_CONTAINER, name);
    if (!call_between_copies(exchange, reply))
        return false;
    if (reply->status == 404)
        return object_not_found(context, OBJECT_CONTAINER, name);
    container->id = reply->status == 200 ? leading_id(context->arena, reply->body) : NULL;
    if (known_has(known_of(context), OBJECT_CONTAINER, container->id))
        return true;
    container->inspect = json_parse_reply(context->arena, reply->body);
    if (reply->status != 200 || !json_is(container->inspect, JSON_OBJECT))
        return context_complain(context, reply->status, container->inspect);
    Ownership ownership = ownership_of(context, OBJECT_CONTAINER, container->inspect);
    container->id = object_id(OBJECT_CONTAINER, container->inspect);
    container->shared = ownership != OWNERSHIP_OWN;
    if (!container->shared)
        known_add(known_of(context), OBJECT_CONTAINER, container->id);
    return ownership >= OWNERSHIP_SHARED || object_not_found(context, OBJECT_CONTAINER, name);
}

bool resolve_route(Exchange *exchange) {
    Request *request = &exchange->request;
    ObjectKind kind = request->route->object;
    Object *object = &exchange->object;
    if (kind == OBJECT_NONE || !request->name)
        return true;
    if (request->route->flags & ROUTE_DESCRIBES)
        return resolve_from_reply(exchange);
    if (!resolve_name(&exchange->context, kind, request->name, object))
        return false;
    if (object->shared && (request->route->flags & ROUTE_OWNER_ONLY))
        return ownership_refuse_shared(&exchange->context, kind, request->name);
    exchange_note_name(exchange, object->id, request->name);
    request->name = object->id;
    return true;
}

static bool resolve_implicit(Context *context, Reference *reference) {
    switch (ownership_look_up(context, OBJECT_VOLUME, reference->name, &(Object){0})) {
    case OWNERSHIP_UNKNOWN:
        return false;
    case OWNERSHIP_MISSING:
        reference->missing = true;
        return true;
    case OWNERSHIP_FOREIGN:
        return ownership_name_taken(context, OBJECT_VOLUME, reference->name);
    case OWNERSHIP_SHARED:
        return !reference->owner_only ||
               ownership_refuse_shared(context, OBJECT_VOLUME, reference->name);
    default:
        return true;
    }
}

static bool resolve_reference(Exchange *exchange, Reference *reference) {
    Context *context = &exchange->context;
    Object object;
    bool is_pod = reference->kind == OBJECT_POD;
    if (!(is_pod ? ownership_inspect : resolve_name)(context, reference->kind, reference->name,
                                                     &object))
        return false;
    if (is_pod &&
        !body_judge_pod(&context->judge, &exchange->request, object.inspect, &exchange->findings))
        return false;
    if (object.shared && reference->owner_only)
        return ownership_refuse_shared(context, reference->kind, reference->name);
    const char *id = object.id;
    if (reference->kind == OBJECT_NETWORK) {
        const char *name = object_name(object.inspect);
        if (!exchange->network)
            exchange->network = object.inspect;
        /* Nobody else can hold these names, and a name outlasts the network's removal. */
        if (text_equals(name, context->judge.project->network) || text_equals(name, "none"))
            id = name;
    }
    reference->id = id;
    exchange_note_name(exchange, id, reference->name);
    if (reference->slot)
        *reference->slot =
            arena_format(context->arena, "%s%s%s", reference->prefix ? reference->prefix : "", id,
                         reference->suffix ? reference->suffix : "");
    return true;
}

bool resolve_references(Exchange *exchange) {
    Reference *reference = NULL;
    LIST_EACH(reference, exchange->findings.references)
        if (!reference->implicit && !resolve_reference(exchange, reference))
            return false;
    LIST_EACH(reference, exchange->findings.references)
        if (reference->implicit && !resolve_implicit(&exchange->context, reference))
            return false;
    return true;
}
