/* The simpler requests about an object that exists. */
#include "gateway/bridge/bridge.h"
#include "gateway/handlers/objects/answers.h"
#include "gateway/handlers/objects/handlers.h"
#include "gateway/ownership/anonymous.h"
#include "gateway/ownership/imports.h"
#include "gateway/ownership/ownership.h"
#include "gateway/ownership/state.h"
#include "policy/fields/rules.h"

/* The engine goes on with a change when its client hangs up, so its reply is awaited even then. */
bool handle_relay(Exchange *exchange) {
    Reply reply;
    return exchange->request.route->flags & ROUTE_CHANGES
               ? exchange_call(exchange, &reply) && exchange_answer(exchange, &reply)
               : exchange_relay(exchange);
}

bool handle_update(Exchange *exchange) {
    Request *request = &exchange->request;
    Object container;
    if (!ownership_inspect(&exchange->context, OBJECT_CONTAINER, request->name, &container))
        return false;
    if (!json_is_empty(json_get(object_labels(container.inspect), LABEL_BINDS)))
        body_forbid_unseen_starts(&exchange->context.judge, request);
    Reply reply;
    return exchange_call(exchange, &reply) && answer_with_warnings(exchange, &reply);
}

/* An anonymous volume is the project's only by a record of its name. */
static bool may_rename_volume(Exchange *exchange) {
    Context *context = &exchange->context;
    const char *name = exchange->request.name;
    return import_require_none(context, name) &&
           (!anonymous_is_own(context->gateway, context->engine, name) ||
            judge_refuse(&context->judge, RULE_OBJECT_NAME,
                         "the anonymous volume %.12s would no longer be this project's under "
                         "another name; export it, and import it into a new one",
                         name));
}

bool handle_rename(Exchange *exchange) {
    ObjectKind kind = exchange->request.route->object;
    const char *name =
        pairs_get(&exchange->request.query, kind == OBJECT_VOLUME ? "newName" : "name");
    Reply reply;
    exchange->outcome = name;
    return body_judge_name(&exchange->context.judge, kind, name) &&
           (kind != OBJECT_VOLUME || may_rename_volume(exchange)) &&
           exchange_call(exchange, &reply) && answer_name_failure(exchange, name, &reply);
}

bool handle_connect(Exchange *exchange) {
    Reply reply;
    if (!exchange_call(exchange, &reply))
        return false;
    /* Docker publishes a container's ports when it joins its first network. */
    if (reply.status < 300)
        bridge_mirror_ports(exchange->context.gateway, exchange->context.engine);
    return exchange_answer(exchange, &reply);
}

bool handle_exec_create(Exchange *exchange) {
    Reply reply;
    if (!exchange_call(exchange, &reply))
        return false;
    if (reply.status < 300 && !exchange->object.shared)
        known_add(known_of(&exchange->context), OBJECT_EXEC,
                  object_id(OBJECT_EXEC, json_parse_reply(exchange->context.arena, reply.body)));
    return exchange_answer(exchange, &reply);
}

bool handle_exec_start(Exchange *exchange) {
    return json_is_true(json_get_folded(exchange->request.body, "Detach"))
               ? exchange_relay(exchange)
               : exchange_tunnel(exchange, "tcp");
}
