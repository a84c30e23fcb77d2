/* Start, restart, init and attach: the requests that can make the engine mount. That includes the
 * members of a pod, and the containers that one depends on. */
#include "common/base/url.h"
#include "gateway/bridge/bridge.h"
#include "gateway/handlers/objects/handlers.h"
#include "gateway/handlers/objects/start_held.h"
#include "gateway/handlers/objects/stop.h"
#include "gateway/mounts/foreign.h"
#include "gateway/mounts/mounts.h"
#include "gateway/mounts/tracked.h"
#include "gateway/network/egress.h"
#include "gateway/network/network.h"
#include "gateway/ownership/ownership.h"
#include "policy/fields/rules.h"

#include <string.h>

enum {
    DEPENDENCY_DEPTH_MAX = 32
};

static bool post(Exchange *exchange, ObjectKind kind, const char *id, const char *action,
                 Reply *reply) {
    Context *context = &exchange->context;
    exchange_note_change(exchange);
    const char *path = native_path(context, "/%ss/%s/%s", object_noun(kind), id, action);
    int status = engine_post(context->engine, context->arena, path, reply);
    return status > 0 || context_engine_failed(context, status);
}

/* Only the engine's own API lists a container's dependencies. */
static bool inspect_natively(Context *context, const char *id, Json **inspect) {
    return context_fetch(context, native_path(context, "/containers/%s/json", id), inspect);
}

static bool is_tracked(const Context *context, const char *id) {
    return tracked_find(context->gateway->mounts, context->engine, id) != NULL;
}

static bool start_dependencies(Exchange *exchange, const Json *container, int depth) {
    Context *context = &exchange->context;
    if (depth > DEPENDENCY_DEPTH_MAX)
        return judge_refuse(
            &context->judge, RULE_BIND_MOUNT,
            "more than %d containers depend on each other in a row; start them one by one",
            DEPENDENCY_DEPTH_MAX);
    JSON_EACH(dependency, json_get(container, "Dependencies")) {
        const char *id = url_escaped(context->arena, json_text_or(dependency, "-"));
        Json *inspect = NULL;
        if (!inspect_natively(context, id, &inspect))
            return false;
        if (container_runs(inspect))
            continue;
        Reply reply;
        if (!start_dependencies(exchange, inspect, depth + 1) ||
            !(is_tracked(context, id) ? start_mount_ahead(exchange, id, true)
                                      : foreign_judge_mounting(context, inspect)) ||
            !post(exchange, OBJECT_CONTAINER, id, "start", &reply))
            return false;
    }
    return true;
}

/* Podman also starts the containers that one depends on. For a dependency with pinned binds that
 * fails, as there is no hold, and only then are they looked up. A `shared` dependency has plain
 * binds and would not fail, so with any in the policy they are looked up first. */
static bool start_with_dependencies(Exchange *exchange, const Json *inspect, Reply *reply) {
    const char *id = exchange->request.name;
    if (!exchange->context.judge.policy->shared[OBJECT_CONTAINER].count) {
        if (!start_container(exchange, inspect, reply))
            return false;
        if (reply->status < 400 || !(bytes_find(reply->body, "starting some containers") ||
                                     bytes_find(reply->body, "dependencies of container")))
            return true;
    }
    Json *native = NULL;
    return inspect_natively(&exchange->context, id, &native) &&
           start_dependencies(exchange, native, 0) && start_container(exchange, inspect, reply);
}

static bool start_pod(Exchange *exchange, const Json *pod, Reply *reply) {
    Context *context = &exchange->context;
    mounts_await_reconciled(context->gateway);
    Strings members = {0};
    JSON_EACH(member, json_get(pod, "Containers"))
        if (is_tracked(context, json_text(json_get(member, "Id"))))
            strings_add(context->arena, &members, json_text(json_get(member, "Id")));
    bool split = members.count && exchange->request.route->action == ACTION_RESTART;
    if (split && !post(exchange, OBJECT_POD, exchange->request.name, "stop", reply))
        return false;
    if (split && reply->status >= 400)
        return true;
    for (size_t i = 0; i < members.count; i++)
        if (!start_mount_ahead(exchange, members.items[i], true))
            return false;
    return split ? post(exchange, OBJECT_POD, exchange->request.name, "start", reply)
                 : exchange_call(exchange, reply);
}

static bool start(Exchange *exchange, const Json *inspect, Reply *reply) {
    const Route *route = exchange->request.route;
    if (route->object == OBJECT_POD)
        return start_pod(exchange, inspect, reply);
    return exchange->context.engine->traits.starts_dependencies && route->action == ACTION_START
               ? start_with_dependencies(exchange, inspect, reply)
               : start_container(exchange, inspect, reply);
}

/* The user may have pruned the project's network. The engine's own default network would have
 * survived that. */
static bool restore_default_network(Context *context, const Json *inspect) {
    return !JSON_AT(inspect, "NetworkSettings", "Networks", context->judge.project->network) ||
           network_ensure_default(context, &(Object){0});
}

static bool is_still_allowed(Exchange *exchange, const Json *inspect) {
    if (exchange->object.shared ||
        body_allowances_hold(&exchange->context.judge, object_labels(inspect)))
        return true;
    /* The engine removes an --rm container whose start fails, and the docker CLI waits for that. */
    if (json_is_true(JSON_AT(inspect, "HostConfig", "AutoRemove")) &&
        text_equals(json_text(JSON_AT(inspect, "State", "Status")), "created") &&
        exchange->request.dialect == DIALECT_DOCKER)
        container_remove(exchange->context.engine, exchange->request.name);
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
    Context *context = &exchange->context;
    const Route *route = exchange->request.route;
    Object *object = &exchange->object;
    if (!object->inspect &&
        !ownership_inspect(context, route->object, exchange->request.name, object))
        return false;
    const Json *inspect = object->inspect;
    if ((route->action == ACTION_RESTART && !stop_without_unpausing(exchange)) ||
        !is_still_allowed(exchange, inspect) || !restore_default_network(context, inspect))
        return false;
    egress_restore(context, inspect);
    Reply reply;
    if (!start(exchange, inspect, &reply))
        return false;
    if (reply.status < 300 && may_publish(exchange, inspect))
        bridge_mirror_ports(context->gateway, context->engine);
    return exchange_answer(exchange, &reply);
}

/* The docker CLI shows no reason for a failed attach. So it gets an empty stream, and the reason
 * from the start that follows. */
static void defer_refusal(Exchange *exchange) {
    Context *context = &exchange->context;
    const Verdict *verdict = &context->judge.verdict;
    Tracked *tracked =
        tracked_find(context->gateway->mounts, context->engine, exchange->request.name);
    if (exchange->request.dialect == DIALECT_DOCKER && verdict->rule && tracked &&
        !tracked->refusal && (tracked->refusal = strdup(verdict->detail))) {
        tracked->refusal_rule = verdict->rule;
        exchange_answer(exchange, &(Reply){.status = 101});
    }
}

bool handle_attach(Exchange *exchange) {
    Context *context = &exchange->context;
    const char *id = exchange->request.name;
    if (context->engine->traits.mounts_at_init) {
        mounts_await_reconciled(context->gateway);
        if (is_tracked(context, id) && !start_mount_ahead(exchange, id, false)) {
            defer_refusal(exchange);
            return false;
        }
    }
    return exchange_tunnel(exchange, "tcp");
}
