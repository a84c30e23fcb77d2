/* The objects that a body names. */
#include "gateway/objects/objects.h"
#include "policy/fields/body.h"

static bool make_volume(Exchange *exchange, const Reference *reference) {
    Arena *arena = exchange->arena;
    Json *body = json_new(arena, JSON_OBJECT), *answer = NULL;
    json_set_string(arena, body, "Name", reference->name);
    json_set(body, "Labels", ownership_labels(arena, exchange->judge.project, reference->labels));
    known_add(&exchange->gateway->objects->known, OBJECT_VOLUME, reference->name);
    int status = exchange_ask(exchange, "POST", "/volumes/create", body, &answer);
    if (status != 200 && status != 201)
        return exchange_complain(exchange, status, answer);
    /* If someone else was quicker, the engine reports their volume as a success. */
    return object_standing(exchange, OBJECT_VOLUME, answer) >= STANDING_SHARED ||
           ownership_name_taken(exchange, OBJECT_VOLUME, reference->name);
}

static bool resolve_implicit(Exchange *exchange, Reference *reference) {
    switch (ownership_look_up(exchange, OBJECT_VOLUME, reference->name, &(Object){0})) {
    case STANDING_UNKNOWN:
        return false;
    case STANDING_MISSING:
        return make_volume(exchange, reference);
    case STANDING_FOREIGN:
        return ownership_name_taken(exchange, OBJECT_VOLUME, reference->name);
    case STANDING_SHARED:
        return !reference->owner_only ||
               ownership_refuse_shared(exchange, OBJECT_VOLUME, reference->name);
    default:
        return true;
    }
}

static bool resolve(Exchange *exchange, Reference *reference) {
    Object object;
    bool is_pod = reference->kind == OBJECT_POD;
    if (!(is_pod ? ownership_inspect : ownership_resolve)(exchange, reference->kind,
                                                          reference->name, &object))
        return false;
    if (is_pod &&
        !body_judge_pod(&exchange->judge, &exchange->request, object.inspect, &exchange->findings))
        return false;
    if (object.shared && reference->owner_only)
        return ownership_refuse_shared(exchange, reference->kind, reference->name);
    const char *id = object.id;
    if (reference->kind == OBJECT_NETWORK) {
        const char *name = object_name(object.inspect);
        if (!exchange->network)
            exchange->network = object.inspect;
        /* Nobody else can hold these names, and a name outlasts the network's removal. */
        if (text_equals(name, exchange->judge.project->network) || text_equals(name, "none"))
            id = name;
    }
    reference->id = id;
    exchange_note_name(exchange, id, reference->name);
    if (reference->slot)
        *reference->slot =
            arena_format(exchange->arena, "%s%s%s", reference->prefix ? reference->prefix : "", id,
                         reference->suffix ? reference->suffix : "");
    return true;
}

bool references_resolve(Exchange *exchange) {
    Reference *reference = NULL;
    LIST_EACH(reference, exchange->findings.references)
        if (!reference->implicit && !resolve(exchange, reference))
            return false;
    /* Last, so that a request that names something missing leaves no volume behind. */
    LIST_EACH(reference, exchange->findings.references)
        if (reference->implicit && !resolve_implicit(exchange, reference))
            return false;
    return true;
}
