/* What is done to a container that exists. */
#include "backends/pins/pins.h"
#include "gateway/binds/binds.h"
#include "gateway/bridge/bridge.h"
#include "gateway/objects/egress.h"
#include "gateway/objects/handlers.h"
#include "gateway/objects/objects.h"
#include "policy/fields/rules.h"

/* The user may have pruned it, which the engine's own default network would have survived. */
static bool restore_default_network(Exchange *exchange, const Json *inspect) {
    return !JSON_AT(inspect, "NetworkSettings", "Networks", exchange->judge.project->network) ||
           ownership_default_network(exchange);
}

static bool is_still_allowed(Exchange *exchange, const Json *inspect) {
    if (exchange->shared || body_allowances_hold(&exchange->judge, object_labels(inspect)))
        return true;
    /* The engine does so when a start fails, and the docker CLI waits for it. */
    if (json_is_true(JSON_AT(inspect, "HostConfig", "AutoRemove")) &&
        text_equals(json_text(JSON_AT(inspect, "State", "Status")), "created") &&
        exchange->request.dialect == DIALECT_DOCKER)
        pins_remove_container(exchange->engine, exchange->request.name);
    return false;
}

/* A member of a pod starts the infra container, which holds the pod's ports. */
static bool may_publish(const Exchange *exchange, const Json *inspect) {
    const Json *host = json_get(inspect, "HostConfig");
    return exchange->request.route->object == OBJECT_POD ||
           !json_is_empty(json_get(host, "PortBindings")) ||
           json_is_true(json_get(host, "PublishAllPorts")) ||
           text_starts(json_text(json_get(host, "NetworkMode")), "container:");
}

bool handle_start(Exchange *exchange) {
    Json *inspect = NULL;
    Reply reply;
    if (!ownership_resolve_route(exchange, &inspect) || !is_still_allowed(exchange, inspect) ||
        !restore_default_network(exchange, inspect))
        return false;
    egress_restore(exchange, inspect);
    if (!binds_start(exchange, inspect, &reply))
        return false;
    if (reply.status < 300 && may_publish(exchange, inspect))
        bridge_mirror_ports(exchange->gateway, exchange->engine);
    return exchange_answer(exchange, &reply);
}

bool handle_update(Exchange *exchange) {
    Request *request = &exchange->request;
    Object container;
    if (!ownership_inspect(exchange, OBJECT_CONTAINER, request->name, &container))
        return false;
    if (!json_is_empty(json_get(object_labels(container.inspect), LABEL_BINDS)))
        body_forbid_unseen_starts(&exchange->judge, request);
    Reply reply;
    return exchange_call(exchange, &reply) && answer_with_warnings(exchange, &reply);
}

/* The record of an anonymous volume, which is all that makes it the project's, goes by its name. */
static bool may_rename_volume(Exchange *exchange) {
    const char *name = exchange->request.name;
    return volume_require_idle(exchange) &&
           (!anonymous_is_own(exchange->gateway, exchange->engine, name) ||
            judge_refuse(&exchange->judge, RULE_OBJECT_NAME,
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
    return body_judge_name(&exchange->judge, kind, name) &&
           (kind != OBJECT_VOLUME || may_rename_volume(exchange)) &&
           exchange_call(exchange, &reply) && answer_name_failure(exchange, name, &reply);
}

bool handle_connect(Exchange *exchange) {
    Reply reply;
    if (!exchange_call(exchange, &reply))
        return false;
    /* Docker publishes a container's ports when it joins its first network. */
    if (reply.status < 300)
        bridge_mirror_ports(exchange->gateway, exchange->engine);
    return exchange_answer(exchange, &reply);
}

bool handle_attach(Exchange *exchange) {
    return exchange_tunnel(exchange, "tcp");
}

bool handle_exec_create(Exchange *exchange) {
    Reply reply;
    if (!exchange_call(exchange, &reply))
        return false;
    if (reply.status < 300 && !exchange->shared)
        known_add(&exchange->gateway->objects->known, OBJECT_EXEC,
                  object_id(OBJECT_EXEC, json_parse_reply(exchange->arena, reply.body)));
    return exchange_answer(exchange, &reply);
}

bool handle_exec_start(Exchange *exchange) {
    return json_is_true(json_get_folded(exchange->request.body, "Detach"))
               ? exchange_relay(exchange)
               : exchange_tunnel(exchange, "tcp");
}
