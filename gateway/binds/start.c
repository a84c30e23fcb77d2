#include "gateway/binds/start.h"

#include "common/base/url.h"
#include "gateway/binds/binds.h"
#include "gateway/binds/foreign.h"
#include "gateway/binds/nested.h"
#include "gateway/binds/targets.h"
#include "policy/mounts/label.h"

#include <stdlib.h>

typedef struct {
    Exchange *exchange;
    Tracked *tracked;
    const Json *inspect;
    Reply *reply;
} Start;

bool start_is_route(const Exchange *exchange, const char *ending) {
    return text_ends(exchange->request.route->path, ending);
}

static bool succeeded(const Reply *reply) {
    return reply->status / 100 == 2;
}

static bool removes_itself(const Json *inspect) {
    return json_is_true(JSON_AT(inspect, "HostConfig", "AutoRemove"));
}

static bool order(const Start *start, const char *action) {
    exchange_note_change(start->exchange);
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
    bool as_asked = start_is_route(exchange, "/start");
    if (!pins_mounts_ahead(exchange->judge.engine))
        return mount_held(start, as_asked ? NULL : "start");
    if (!initialise(start))
        return false;
    if (!succeeded(start->reply) || start_is_route(exchange, "/init"))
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

/* The engine removes it when a start fails, and the docker CLI waits for that. */
static bool fail_as_engine_would(const Start *start, bool fleeting) {
    if (!fleeting || start->exchange->request.dialect != DIALECT_DOCKER)
        return false;
    Json *inspect = NULL;
    pins_remove_container(start->exchange->engine, start->tracked->id);
    tracked_refresh(start->tracked, start->exchange->arena, &inspect);
    return false;
}

static bool repeat_refusal(const Start *start) {
    Tracked *tracked = start->tracked;
    if (!tracked->refusal)
        return true;
    judge_refuse(&start->exchange->judge, tracked->refusal_rule, "%s", tracked->refusal);
    free(tracked->refusal);
    tracked->refusal = NULL;
    return false;
}

static bool start_with_binds(Start *start, const Plan *plan) {
    Exchange *exchange = start->exchange;
    if (!enter(start, json_text_or(json_get(start->inspect, "Id"), "")))
        return false;
    if (container_runs(start->inspect))
        return start_is_route(exchange, "/restart") ? restart_running(start, plan)
                                                    : exchange_call(exchange, start->reply);
    bool fleeting = removes_itself(start->inspect);
    return (repeat_refusal(start) && start_stopped(start)) || fail_as_engine_would(start, fleeting);
}

bool start_container(Exchange *exchange, const Json *inspect, Reply *reply) {
    Binds *binds = exchange->gateway->binds;
    const char *label = foreign_own_label(exchange, inspect);
    if (!label) {
        bool mounts = !container_runs(inspect) || start_is_route(exchange, "/restart");
        return (!mounts || foreign_judge_mounting(exchange, inspect)) &&
               exchange_call(exchange, reply);
    }
    SCOPED(hold_free) Hold *record = hold_new(binds, &exchange->judge, label);
    if (!record || !nested_serve(binds, &exchange->judge, &record->plan))
        return false;
    if (!record->plan.hold)
        return exchange_call(exchange, reply);
    Start start = {exchange, .inspect = inspect, .reply = reply};
    bool started = start_with_binds(&start, &record->plan);
    tracked_leave(&start.tracked);
    return started;
}

bool start_mount_ahead(Exchange *exchange, const char *id, bool about_to_run) {
    Reply reply;
    Start start = {.exchange = exchange, .reply = &reply};
    bool ready = enter(&start, id);
    SCOPED(tracked_leave) Tracked *tracked = start.tracked;
    if (!ready || container_runs(start.inspect))
        return ready;
    free(tracked->refusal);
    tracked->refusal = NULL;
    ready = initialise(&start);
    tracked->pristine = tracked->pristine && !about_to_run;
    return ready &&
           (succeeded(&reply) || exchange_complain(exchange, reply.status,
                                                   json_parse_reply(exchange->arena, reply.body)));
}

bool start_kill_if_lost(Exchange *exchange, const char *id) {
    Start start = {.exchange = exchange};
    bool killed =
        enter(&start, id) && (!start.tracked->lost || (kill_now(&start) && refresh(&start)));
    tracked_leave(&start.tracked);
    return killed;
}
