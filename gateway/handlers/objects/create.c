/* Creates containers, pods, volumes and networks. */
#include "gateway/archives/admission.h"
#include "gateway/handlers/objects/answers.h"
#include "gateway/handlers/objects/create_binds.h"
#include "gateway/handlers/objects/handlers.h"
#include "gateway/mounts/mounts.h"
#include "gateway/network/egress.h"
#include "gateway/ownership/anonymous.h"
#include "gateway/ownership/ownership.h"
#include "gateway/ownership/state.h"
#include "policy/fields/rules.h"

static bool create_resource(Exchange *exchange) {
    Context *context = &exchange->context;
    ObjectKind kind = exchange->request.route->object;
    Reply reply;
    if (!exchange_call(exchange, &reply))
        return false;
    const Json *made = reply.status < 300 ? json_parse_reply(context->arena, reply.body) : NULL;
    if (object_labels(made) && ownership_of(context, kind, made) == OWNERSHIP_FOREIGN)
        return ownership_name_taken(context, kind, object_name(made));
    if (made)
        known_add(known_of(context), kind, object_id(kind, made));
    exchange->outcome = exchange->findings.name ? exchange->findings.name : object_id(kind, made);
    return exchange_answer(exchange, &reply);
}

static bool make_volume(Context *context, const Reference *reference) {
    Arena *arena = context->arena;
    Json *body = json_new(arena, JSON_OBJECT), *answer = NULL;
    json_set_string(arena, body, "Name", reference->name);
    json_set(body, "Labels", ownership_labels(arena, context->judge.project, reference->labels));
    known_add(known_of(context), OBJECT_VOLUME, reference->name);
    int status = context_ask(context, "POST", "/volumes/create", body, &answer);
    if (status != 200 && status != 201)
        return context_complain(context, status, answer);
    /* If someone else was quicker, the engine reports their volume as a success. */
    return ownership_of(context, OBJECT_VOLUME, answer) >= OWNERSHIP_SHARED ||
           ownership_name_taken(context, OBJECT_VOLUME, reference->name);
}

/* The engine would make missing volumes by itself, but without the project's labels. */
static bool make_missing_volumes(Exchange *exchange) {
    Strings made = {0};
    const Reference *reference = NULL;
    LIST_EACH(reference, exchange->findings.references) {
        if (!reference->missing || strings_have(&made, reference->name))
            continue;
        exchange_note_change(exchange);
        if (!make_volume(&exchange->context, reference))
            return false;
        strings_add(exchange->context.arena, &made, reference->name);
    }
    return true;
}

static bool add_proxy(Exchange *exchange) {
    Pairs variables = {0};
    if (!egress_for_container(&exchange->context, exchange->network, &variables))
        return false;
    for (size_t i = 0; i < variables.count; i++)
        body_default_env(exchange->context.arena, &exchange->request, variables.items[i].key,
                         variables.items[i].value);
    return true;
}

static bool add_volumes_of(Context *context, const char *container, Strings *names) {
    Object object;
    if (!ownership_inspect(context, OBJECT_CONTAINER, container, &object))
        return false;
    JSON_EACH(mount, json_get(object.inspect, "Mounts"))
        if (is_full_id(json_text(json_get(mount, "Name"))))
            strings_add(context->arena, names, json_text(json_get(mount, "Name")));
    return true;
}

/* Records the anonymous volumes that the engine has just made for @container. */
static bool record_anonymous_volumes(Exchange *exchange, const char *container) {
    Context *context = &exchange->context;
    Strings mounted = {0}, older = {0};
    const Reference *reference = NULL;
    const VolumesFrom *source = NULL;
    LIST_EACH(reference, exchange->findings.references)
        if (reference->kind == OBJECT_VOLUME)
            strings_add(context->arena, &older, reference->name);
    LIST_EACH(source, exchange->findings.volumes_from)
        if (!add_volumes_of(context, source->container, &older))
            return false;
    if (!add_volumes_of(context, container, &mounted))
        return false;
    for (size_t i = 0; i < mounted.count; i++)
        if (!strings_have(&older, mounted.items[i]) && !anonymous_record(context, mounted.items[i]))
            return false;
    anonymous_tidy_if_due(context->gateway, context->engine);
    return true;
}

static bool create_runnable(Exchange *exchange) {
    Context *context = &exchange->context;
    ObjectKind kind = exchange->request.route->object;
    const Findings *findings = &exchange->findings;
    const char *name = pairs_get(&exchange->request.query, "name"), *image = findings->image;
    name = name ? name : findings->name;
    Reply reply;
    if (!make_missing_volumes(exchange) || (kind == OBJECT_CONTAINER && !add_proxy(exchange)) ||
        !admission_for_create(exchange->admission, context, findings) ||
        !create_with_binds(exchange, &reply))
        return false;
    if (reply.status >= 300)
        return answer_name_failure(exchange, name, &reply);

    const char *id = object_id(kind, json_parse_reply(context->arena, reply.body));
    known_add(known_of(context), kind, id);
    admission_note_created(exchange->admission, context, findings, id);
    /* Unrecorded volumes would be out of the project's sight and reach, so the create is undone if
     * recording fails. */
    if (kind == OBJECT_CONTAINER && findings->anonymous_volumes &&
        !record_anonymous_volumes(exchange, id)) {
        container_remove(context->engine, id);
        mounts_removed(context, NULL);
        return false;
    }
    exchange->outcome = arena_format(context->arena, "%.12s%s%s%s%s", id, name ? " " : "",
                                     name ? name : "", image ? " from " : "", image ? image : "");
    return answer_with_warnings(exchange, &reply);
}

bool handle_create(Exchange *exchange) {
    ObjectKind kind = exchange->request.route->object;
    return kind == OBJECT_CONTAINER || kind == OBJECT_POD ? create_runnable(exchange)
                                                          : create_resource(exchange);
}
