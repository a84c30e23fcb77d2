#include "gateway/handlers/objects/stop.h"

#include "gateway/handlers/objects/handlers.h"
#include "gateway/handlers/objects/start_held.h"
#include "gateway/mounts/mounts.h"
#include "gateway/mounts/tracked.h"

static bool any_guard_is_lost(const Mounts *mounts) {
    const Tracked *tracked = mounts->tracked;
    while (tracked && !tracked->lost)
        tracked = tracked->next;
    return tracked != NULL;
}

/* Lists the container that the route names, or the members of its pod. Usually no guard is lost,
 * and then it lists none. */
static bool list_affected(Exchange *exchange, Strings *ids) {
    Context *context = &exchange->context;
    const Request *request = &exchange->request;
    mounts_await_reconciled(context->gateway);
    if (!any_guard_is_lost(context->gateway->mounts))
        return true;
    if (request->route->object != OBJECT_POD) {
        strings_add(context->arena, ids, request->name);
        return true;
    }
    Json *pod = NULL;
    if (!context_fetch(context, object_inspect_path(context, OBJECT_POD, request->name), &pod))
        return false;
    JSON_EACH(member, json_get(pod, "Containers"))
        strings_add(context->arena, ids, json_text_or(json_get(member, "Id"), ""));
    return true;
}

/* The path of the guard that the container has lost, or NULL. */
static const char *lost_guard(const Context *context, const char *id) {
    const Tracked *tracked = tracked_find(context->gateway->mounts, context->engine, id);
    return tracked ? tracked->lost : NULL;
}

bool stop_without_unpausing(Exchange *exchange) {
    Context *context = &exchange->context;
    const EngineTraits *engine = &context->engine->traits;
    Request *request = &exchange->request;
    bool by_signal = engine->kills_without_unpausing &&
                     (request->route->action == ACTION_KILL || engine->stop_takes_signal);
    Strings ids = {0};
    if (!list_affected(exchange, &ids))
        return false;
    for (size_t i = 0; i < ids.count; i++) {
        if (!lost_guard(context, ids.items[i]))
            continue;
        if (by_signal) {
            pairs_set(context->arena, &request->query, "signal", "SIGKILL");
            request->version = engine->api_version_text;
        } else if (!start_kill_if_lost(exchange, ids.items[i])) {
            return false;
        }
    }
    return true;
}

bool handle_stop(Exchange *exchange) {
    return stop_without_unpausing(exchange) && handle_relay(exchange);
}

bool handle_unpause(Exchange *exchange) {
    Strings ids = {0};
    if (!list_affected(exchange, &ids))
        return false;
    for (size_t i = 0; i < ids.count; i++) {
        const char *path = lost_guard(&exchange->context, ids.items[i]);
        if (path)
            return judge_refuse(
                &exchange->context.judge, RULE_PROTECTED_PATH,
                "container %.12s is paused because it no longer has a guard on %s; restart it",
                ids.items[i], path);
    }
    return handle_relay(exchange);
}
