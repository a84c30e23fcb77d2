/* The requests that reach a container's mounts indirectly: through its pod, through a container
 * that depends on it, by attaching to it, or by waking it. */
#include "common/base/url.h"
#include "gateway/binds/binds.h"
#include "gateway/binds/foreign.h"
#include "gateway/binds/start.h"
#include "gateway/binds/tracked.h"

#include <string.h>

enum {
    DEPENDENCY_DEPTH_MAX = 32
};

static bool post(Exchange *exchange, const char *kind, const char *id, const char *action,
                 Reply *reply) {
    const char *path = arena_format(exchange->arena, "/libpod/%s/%s/%s", kind, id, action);
    EngineRequest request = {.method = "POST",
                             .target = engine_target(exchange->engine, exchange->arena, path),
                             .patient = true};
    exchange_note_change(exchange);
    int error = engine_call(exchange->engine, exchange->arena, &request, reply);
    return !error || exchange_engine_failed(exchange, error);
}

static bool inspect_natively(Exchange *exchange, const char *kind, const char *id, Json **inspect) {
    return exchange_fetch(exchange, arena_format(exchange->arena, "/libpod/%s/%s/json", kind, id),
                          inspect);
}

static bool is_tracked(const Exchange *exchange, const char *id) {
    return tracked_find(exchange->gateway->binds, exchange->engine, id) != NULL;
}

static bool start_dependencies(Exchange *exchange, const Json *container, int depth) {
    if (depth > DEPENDENCY_DEPTH_MAX)
        return judge_refuse(
            &exchange->judge, RULE_BIND_MOUNT,
            "more than %d containers depend on each other in a row; start them one by one",
            DEPENDENCY_DEPTH_MAX);
    JSON_EACH(dependency, json_get(container, "Dependencies")) {
        const char *id = url_escaped(exchange->arena, json_text_or(dependency, "-"));
        Json *inspect = NULL;
        if (!inspect_natively(exchange, "containers", id, &inspect))
            return false;
        if (container_runs(inspect))
            continue;
        Reply reply;
        if (!start_dependencies(exchange, inspect, depth + 1) ||
            !(is_tracked(exchange, id) ? start_mount_ahead(exchange, id, true)
                                       : foreign_judge_mounting(exchange, inspect)) ||
            !post(exchange, "containers", id, "start", &reply))
            return false;
    }
    return true;
}

/* Podman starts what a container depends on. Where that has pinned binds it fails, being unheld;
 * so this looks them up beforehand only if there could be others, on a shared container. */
static bool start_with_dependencies(Exchange *exchange, const Json *inspect, Reply *reply) {
    const char *id = exchange->request.name;
    if (!exchange->judge.policy->shared[OBJECT_CONTAINER].count) {
        if (!start_container(exchange, inspect, reply))
            return false;
        if (reply->status < 400 || !(bytes_find(reply->body, "starting some containers") ||
                                     bytes_find(reply->body, "dependencies of container")))
            return true;
    }
    Json *native = NULL;
    return inspect_natively(exchange, "containers", id, &native) &&
           start_dependencies(exchange, native, 0) && start_container(exchange, inspect, reply);
}

static bool start_pod(Exchange *exchange, const Json *pod, Reply *reply) {
    binds_await_reconciled(exchange->gateway->binds);
    Strings members = {0};
    JSON_EACH(member, json_get(pod, "Containers"))
        if (is_tracked(exchange, json_text(json_get(member, "Id"))))
            strings_add(exchange->arena, &members, json_text(json_get(member, "Id")));
    bool split = members.count && start_is_route(exchange, "/restart");
    if (split && !post(exchange, "pods", exchange->request.name, "stop", reply))
        return false;
    if (split && reply->status >= 400)
        return true;
    for (size_t i = 0; i < members.count; i++)
        if (!start_mount_ahead(exchange, members.items[i], true))
            return false;
    return split ? post(exchange, "pods", exchange->request.name, "start", reply)
                 : exchange_call(exchange, reply);
}

bool binds_start(Exchange *exchange, const Json *inspect, Reply *reply) {
    if (exchange->request.route->object == OBJECT_POD)
        return start_pod(exchange, inspect, reply);
    bool recursive =
        exchange->judge.engine->kind == ENGINE_PODMAN && start_is_route(exchange, "/start");
    return recursive ? start_with_dependencies(exchange, inspect, reply)
                     : start_container(exchange, inspect, reply);
}

/* The docker CLI shows no reason for a failed attach. So it gets an empty stream, and the reason
 * from the start that follows. */
static bool admit_attach(Exchange *exchange) {
    const char *id = exchange->request.name;
    if (!is_tracked(exchange, id) || start_mount_ahead(exchange, id, false))
        return true;
    const Verdict *verdict = &exchange->judge.verdict;
    Tracked *tracked = tracked_find(exchange->gateway->binds, exchange->engine, id);
    if (exchange->request.dialect == DIALECT_DOCKER && verdict->rule && tracked &&
        !tracked->refusal && (tracked->refusal = strdup(verdict->detail))) {
        tracked->refusal_rule = verdict->rule;
        exchange_answer(exchange, &(Reply){.status = 101});
    }
    return false;
}

/* A stop or a kill would let a paused container run on, if only until the stop times out. */
static bool admit_waking(Exchange *exchange, const char *id) {
    const Tracked *tracked = tracked_find(exchange->gateway->binds, exchange->engine, id);
    if (!tracked || !tracked->lost)
        return true;
    if (start_is_route(exchange, "/unpause"))
        return judge_refuse(
            &exchange->judge, RULE_PROTECTED_PATH,
            "container %.12s is paused because it no longer has a guard on %s; restart it", id,
            tracked->lost);
    const EngineTraits *engine = exchange->judge.engine;
    bool takes_signal =
        start_is_route(exchange, "/kill") || engine->api_version >= VERSION(1, 42, 0);
    if (engine->kind != ENGINE_DOCKER || !takes_signal)
        return start_kill_if_lost(exchange, id);
    pairs_set(exchange->arena, &exchange->request.query, "signal", "SIGKILL");
    exchange->request.version = engine->api_version_text;
    return true;
}

static bool any_lost(const Binds *binds) {
    const Tracked *tracked = binds->tracked;
    while (tracked && !tracked->lost)
        tracked = tracked->next;
    return tracked != NULL;
}

bool binds_admit(Exchange *exchange) {
    Binds *binds = exchange->gateway->binds;
    const Request *request = &exchange->request;
    bool attaches =
        request->route->action == ACTION_ATTACH && pins_mounts_ahead(exchange->judge.engine);
    bool wakes = text_among(strrchr(request->route->path, '/'), "/unpause /stop /kill /restart");
    if (!request->name || !(attaches || wakes))
        return true;
    binds_await_reconciled(binds);
    if (attaches)
        return admit_attach(exchange);
    if (!any_lost(binds))
        return true;
    if (request->route->object != OBJECT_POD)
        return admit_waking(exchange, request->name);
    Json *pod = NULL;
    if (!inspect_natively(exchange, "pods", request->name, &pod))
        return false;
    JSON_EACH(member, json_get(pod, "Containers"))
        if (!admit_waking(exchange, json_text(json_get(member, "Id"))))
            return false;
    return true;
}
