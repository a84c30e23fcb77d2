/* Starts, restarts and inits, each inside a hold. */
#include "gateway/binds/foreign.h"
#include "gateway/binds/nested.h"
#include "gateway/binds/targets.h"
#include "policy/base/url.h"

#include <string.h>

typedef struct {
    Exchange *exchange;
    Tracked *tracked;
    const Json *inspect;
    Reply *reply;
} Start;

static bool is_route(const Exchange *exchange, const char *ending) {
    return text_ends(exchange->request.route->path, ending);
}

static bool succeeded(const Reply *reply) {
    return reply->status / 100 == 2;
}

static bool removes_itself(const Json *inspect) {
    return json_is_true(JSON_AT(inspect, "HostConfig", "AutoRemove"));
}

static bool order(const Start *start, const char *action) {
    int status = tracked_order(start->tracked, start->exchange->arena, action, start->reply);
    return status > 0 || exchange_engine_failed(start->exchange, status);
}

static bool refresh(Start *start) {
    Json *inspect = NULL;
    int status = tracked_refresh(start->tracked, start->exchange->arena, &inspect);
    start->inspect = inspect;
    if (status < 0)
        return exchange_engine_failed(start->exchange, status);
    return (status == 200 && inspect) || exchange_complain(start->exchange, status, inspect);
}

static bool kill_now(Start *start) {
    return tracked_kill(start->tracked) ||
           judge_fail(&start->exchange->judge, 502,
                      "the engine does not stop container %.12s, whose mounts cannot be trusted",
                      start->tracked->id);
}

/* Lets the engine mount: by @action, or with NULL by the client's own request. True if the engine
 * answered, well or not, and nothing moved. */
static bool mount_held(Start *start, const char *action) {
    Exchange *exchange = start->exchange;
    Judge *judge = &exchange->judge;
    Tracked *tracked = start->tracked;
    SCOPED(hold_free)
    Hold *hold = hold_new(exchange->gateway->binds, judge, label_of(start->inspect));
    if (!hold || !tracked_claim(tracked, judge, &hold->plan) ||
        !hold_review(hold, exchange, start->inspect, ROLE_GUARD) ||
        !targets_check(exchange, tracked, hold, start->inspect) || !hold_watch(hold, judge) ||
        !hold_arm(hold, judge))
        return false;
    bool ahead = text_equals(action, "init");
    tracked->pristine = tracked->pristine && ahead;
    tracked->verified_pid = 0;
    bool answered = action ? order(start, action) : exchange_call(exchange, start->reply);
    bool still = hold_confirm(hold, judge);
    /* Without an answer, nobody knows what was mounted or when. */
    if (!answered || (!still && succeeded(start->reply)))
        kill_now(start);
    if (!answered || !still || !succeeded(start->reply))
        return answered && still;
    tracked_adopt(tracked, &hold);
    if (ahead && refresh(start))
        tracked->verified_pid = container_pid(start->inspect);
    return !judge->verdict.status;
}

/* The rules may have changed since the init. */
static bool init_stands(Start *start) {
    Exchange *exchange = start->exchange;
    SCOPED(hold_free)
    Hold *hold = hold_new(exchange->gateway->binds, &exchange->judge, label_of(start->inspect));
    return hold && hold_review(hold, exchange, start->inspect, ROLE_GUARD);
}

/* Leaves the container with mounts that were held, or the engine's complaint in the reply. */
static bool initialise(Start *start) {
    const Tracked *tracked = start->tracked;
    *start->reply = (Reply){.status = 204, .body = {"", 0}};
    if (container_is_initialised(start->inspect)) {
        if (container_pid(start->inspect) == tracked->verified_pid && !tracked->lost)
            return init_stands(start);
        if (!kill_now(start) || !refresh(start))
            return false;
    }
    return mount_held(start, "init");
}

static bool start_stopped(Start *start) {
    Exchange *exchange = start->exchange;
    bool as_asked = is_route(exchange, "/start");
    if (!pins_mounts_ahead(exchange->judge.engine))
        return mount_held(start, as_asked ? NULL : "start");
    if (!initialise(start))
        return false;
    if (!succeeded(start->reply) || is_route(exchange, "/init"))
        return true;
    start->tracked->pristine = false;
    return as_asked ? exchange_call(exchange, start->reply) : order(start, "start");
}

static const char *stop_action(const Exchange *exchange) {
    const Pairs *asked = &exchange->request.query;
    Pairs query = {0};
    const char *timeout =
        pairs_get(asked, "timeout") ? pairs_get(asked, "timeout") : pairs_get(asked, "t");
    if (timeout)
        pairs_add(exchange->arena, &query, "t", timeout);
    if (pairs_get(asked, "signal"))
        pairs_add(exchange->arena, &query, "signal", pairs_get(asked, "signal"));
    Text action = {.arena = exchange->arena};
    text_add(&action, "stop");
    url_add_query(&action, &query);
    return text_string(&action);
}

/* A stop and then a start, where the checks need the gap between them. A container that removes
 * itself would not outlive that stop. */
static bool restart_running(Start *start, const Plan *plan) {
    Exchange *exchange = start->exchange;
    bool fleeting = removes_itself(start->inspect);
    if (fleeting && targets_can_move(plan))
        return judge_refuse(
            &exchange->judge, RULE_PROTECTED_PATH,
            "a container that removes itself (--rm) cannot be checked between stop "
            "and start, as a guarded bind below the top level needs; run it again instead");
    if (fleeting || (!targets_can_move(plan) && !pins_mounts_ahead(exchange->judge.engine)))
        return mount_held(start, NULL);
    if (!order(start, stop_action(exchange)))
        return false;
    if (start->reply->status >= 400)
        return true;
    if (!refresh(start))
        return false;
    return !container_runs(start->inspect)
               ? start_stopped(start)
               : judge_fail(&exchange->judge, 409, "the container did not stop; try again");
}

/* The engine does so when a start fails, and the docker CLI waits for it. */
static bool fail_as_engine_would(const Start *start, bool fleeting) {
    if (fleeting && start->exchange->request.dialect == DIALECT_DOCKER)
        pins_remove_container(start->exchange->engine, start->tracked->id);
    return false;
}

static bool enter(Start *start, const char *id) {
    Binds *binds = start->exchange->gateway->binds;
    binds_await_reconciled(binds);
    start->tracked = tracked_enter(binds, start->exchange->engine, id);
    if (!start->tracked)
        return judge_fail(&start->exchange->judge, 503, "out of memory");
    start->tracked->handled = true;
    /* Unless nothing has happened to it yet, it may have changed while this request waited. */
    return (start->inspect && start->tracked->pristine) || refresh(start);
}

static bool start_container(Start *start, const Plan *plan) {
    Exchange *exchange = start->exchange;
    if (!enter(start, json_text_or(json_get(start->inspect, "Id"), "")))
        return false;
    if (container_runs(start->inspect))
        return is_route(exchange, "/restart") ? restart_running(start, plan)
                                              : exchange_call(exchange, start->reply);
    bool fleeting = removes_itself(start->inspect);
    return start_stopped(start) || fail_as_engine_would(start, fleeting);
}

/* For an attach, or a pod's start: gives a container that does not run its mounts. */
static bool initialise_ahead(Exchange *exchange, const char *id) {
    Reply reply;
    Start start = {.exchange = exchange, .reply = &reply};
    bool ready = enter(&start, id);
    SCOPED(tracked_leave) Tracked *tracked = start.tracked;
    if (!ready || container_runs(start.inspect))
        return ready;
    bool fleeting = removes_itself(start.inspect);
    if (!initialise(&start))
        return fail_as_engine_would(&start, fleeting);
    if (exchange->request.route->object == OBJECT_POD)
        tracked->pristine = false;
    if (succeeded(&reply))
        return true;
    exchange_complain(exchange, reply.status, json_parse_reply(exchange->arena, reply.body));
    return fail_as_engine_would(&start, fleeting);
}

static bool order_pod(Exchange *exchange, const char *action, Reply *reply) {
    const char *path =
        arena_format(exchange->arena, "/libpod/pods/%s/%s", exchange->request.name, action);
    EngineRequest request = {.method = "POST",
                             .target = engine_target(exchange->engine, exchange->arena, path),
                             .patient = true};
    int error = engine_call(exchange->engine, exchange->arena, &request, reply);
    return !error || exchange_engine_failed(exchange, error);
}

static Strings tracked_members(Exchange *exchange, const Json *pod) {
    Strings ids = {0};
    JSON_EACH(member, json_get(pod, "Containers")) {
        const char *id = json_text(json_get(member, "Id"));
        if (tracked_find(exchange->gateway->binds, exchange->engine, id))
            strings_add(exchange->arena, &ids, id);
    }
    return ids;
}

static bool start_pod(Exchange *exchange, const Json *pod, Reply *reply) {
    binds_await_reconciled(exchange->gateway->binds);
    Strings members = tracked_members(exchange, pod);
    bool split = members.count && is_route(exchange, "/restart");
    if (split && !order_pod(exchange, "stop", reply))
        return false;
    if (split && reply->status >= 400)
        return true;
    for (size_t i = 0; i < members.count; i++)
        if (!initialise_ahead(exchange, members.items[i]))
            return false;
    return split ? order_pod(exchange, "start", reply) : exchange_call(exchange, reply);
}

/* Podman starts a container's dependencies by itself, and without a hold that fails. */
static bool explain_unheld(Exchange *exchange, const Reply *reply) {
    return succeeded(reply) ||
           !bytes_find(reply->body, exchange->gateway->binds->hold_directories) ||
           judge_refuse(
               &exchange->judge, RULE_BIND_MOUNT,
               "the engine tried to start a container with binds by itself, which the "
               "gateway cannot check; start the containers that this one depends on first");
}

bool binds_start(Exchange *exchange, const Json *inspect, Reply *reply) {
    Judge *judge = &exchange->judge;
    if (exchange->request.route->object == OBJECT_POD)
        return start_pod(exchange, inspect, reply) && explain_unheld(exchange, reply);
    const char *label = foreign_own_label(exchange, inspect);
    if (!label) {
        bool mounts = !container_runs(inspect) || is_route(exchange, "/restart");
        return (!mounts || foreign_judge_mounting(exchange, inspect)) &&
               exchange_call(exchange, reply) && explain_unheld(exchange, reply);
    }
    SCOPED(hold_free) Hold *record = hold_new(exchange->gateway->binds, judge, label);
    if (!record || !nested_serve(exchange->gateway->binds, judge, &record->plan))
        return false;
    if (!record->plan.hold)
        return exchange_call(exchange, reply);
    Start start = {exchange, .inspect = inspect, .reply = reply};
    bool started = start_container(&start, &record->plan);
    tracked_leave(&start.tracked);
    return started && explain_unheld(exchange, reply);
}

/* Each of these would let a paused container run on, if only until its stop times out. */
static bool admit_for_lost(Exchange *exchange, const char *id) {
    Binds *binds = exchange->gateway->binds;
    const Tracked *found = tracked_find(binds, exchange->engine, id);
    if (!found || !found->lost)
        return true;
    if (is_route(exchange, "/unpause"))
        return judge_refuse(
            &exchange->judge, RULE_PROTECTED_PATH,
            "container %.12s is paused because it no longer has a guard on %s; restart it", id,
            found->lost);
    Request *request = &exchange->request;
    const EngineTraits *engine = exchange->judge.engine;
    if (engine->kind == ENGINE_DOCKER &&
        (is_route(exchange, "/kill") || engine->api_version >= VERSION(1, 42, 0))) {
        pairs_set(exchange->arena, &request->query, "signal", "SIGKILL");
        request->version = engine->api_version_text;
        return true;
    }
    Start start = {.exchange = exchange};
    bool killed = enter(&start, id) && (!start.tracked->lost || kill_now(&start));
    tracked_leave(&start.tracked);
    return killed;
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
        return !tracked_find(binds, exchange->engine, request->name) ||
               initialise_ahead(exchange, request->name);
    if (!any_lost(binds))
        return true;
    if (request->route->object != OBJECT_POD)
        return admit_for_lost(exchange, request->name);
    Json *pod = NULL;
    if (!exchange_fetch(exchange,
                        arena_format(exchange->arena, "/libpod/pods/%s/json", request->name), &pod))
        return false;
    Strings members = tracked_members(exchange, pod);
    for (size_t i = 0; i < members.count; i++)
        if (!admit_for_lost(exchange, members.items[i]))
            return false;
    return true;
}
