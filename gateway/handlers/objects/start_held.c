#include "gateway/handlers/objects/start_held.h"

#include "common/base/url.h"
#include "gateway/mounts/foreign.h"
#include "gateway/mounts/mounts.h"
#include "gateway/mounts/nested.h"
#include "gateway/mounts/targets.h"
#include "policy/mounts/label.h"

#include <stdlib.h>

typedef struct {
    Exchange *exchange;
    Context *context; /* the exchange's */
    Tracked *tracked;
    const Json *inspect;
    Reply *reply;
} Start;

static bool asks_for(const Exchange *exchange, Action action) {
    return exchange->request.route->action == action;
}

static bool succeeded(const Reply *reply) {
    return reply->status / 100 == 2;
}

static bool removes_itself(const Json *inspect) {
    return json_is_true(JSON_AT(inspect, "HostConfig", "AutoRemove"));
}

static bool post(const Start *start, const char *action) {
    exchange_note_change(start->exchange);
    int status = tracked_post(start->tracked, start->context->arena, action, start->reply);
    return status > 0 || context_engine_failed(start->context, status);
}

static bool refresh(Start *start) {
    Json *inspect = NULL;
    int status = tracked_refresh(start->tracked, start->context->arena, &inspect);
    start->inspect = inspect;
    if (status < 0)
        return context_engine_failed(start->context, status);
    return (status == 200 && inspect) || context_complain(start->context, status, inspect);
}

static bool kill_now(Start *start) {
    return tracked_kill(start->tracked) ||
           judge_fail(&start->context->judge, 502,
                      "the engine does not stop container %.12s, whose mounts cannot be trusted",
                      start->tracked->id);
}

/* Lets the engine mount, inside a hold: by @action, or with NULL by the client's own request. True
 * if the engine answered, even with an error, and no path moved. */
static bool mount_held(Start *start, const char *action) {
    Exchange *exchange = start->exchange;
    Context *context = start->context;
    Judge *judge = &context->judge;
    Tracked *tracked = start->tracked;
    SCOPED(hold_free) Hold *hold = hold_new(context, label_of(start->inspect));
    if (!hold || !tracked_claim(tracked, judge, &hold->plan) ||
        !hold_review(hold, context, start->inspect, ROLE_GUARD) ||
        !targets_check(context, tracked, hold, start->inspect) || !hold_watch(hold, judge) ||
        !hold_arm(hold, judge))
        return false;
    bool ahead = text_equals(action, "init");
    tracked->pristine = tracked->pristine && ahead;
    tracked->verified_pid = 0;
    bool answered = action ? post(start, action) : exchange_call(exchange, start->reply);
    bool unmoved = hold_confirm(hold, judge);
    /* Without an answer, nobody knows what was mounted or when. */
    if (!answered || (!unmoved && succeeded(start->reply)))
        kill_now(start);
    if (!answered || !unmoved || !succeeded(start->reply))
        return answered && unmoved;
    tracked_adopt(tracked, &hold);
    if (ahead && refresh(start))
        tracked->verified_pid = container_pid(start->inspect);
    return !judge->verdict.status;
}

/* The rules may have changed since the init. */
static bool init_is_still_valid(Start *start) {
    SCOPED(hold_free) Hold *hold = hold_new(start->context, label_of(start->inspect));
    return hold && hold_review(hold, start->context, start->inspect, ROLE_GUARD);
}

/* Afterwards the container has mounts that were made inside a hold, or the reply holds the engine's
 * error. */
static bool initialise(Start *start) {
    const Tracked *tracked = start->tracked;
    *start->reply = (Reply){.status = 204, .body = {"", 0}};
    if (container_is_initialised(start->inspect)) {
        if (container_pid(start->inspect) == tracked->verified_pid && !tracked->lost)
            return init_is_still_valid(start);
        if (!kill_now(start) || !refresh(start))
            return false;
    }
    return mount_held(start, "init");
}

static bool start_stopped(Start *start) {
    Exchange *exchange = start->exchange;
    bool as_asked = asks_for(exchange, ACTION_START);
    if (!start->context->judge.engine->mounts_at_init)
        return mount_held(start, as_asked ? NULL : "start");
    if (!initialise(start))
        return false;
    if (!succeeded(start->reply) || asks_for(exchange, ACTION_INIT))
        return true;
    start->tracked->pristine = false;
    return as_asked ? exchange_call(exchange, start->reply) : post(start, "start");
}

static const char *stop_action(const Exchange *exchange) {
    const Context *context = &exchange->context;
    const Pairs *asked = &exchange->request.query;
    Pairs query = {0};
    const char *timeout =
        pairs_get(asked, "timeout") ? pairs_get(asked, "timeout") : pairs_get(asked, "t");
    if (timeout)
        pairs_add(context->arena, &query, "t", timeout);
    if (pairs_get(asked, "signal"))
        pairs_add(context->arena, &query, "signal", pairs_get(asked, "signal"));
    Text action = {.arena = context->arena};
    text_add(&action, "stop");
    url_add_query(&action, &query);
    return text_string(&action);
}

/* A stop and then a start, where the checks need the gap between them. A container that removes
 * itself would not outlive that stop. */
static bool restart_running(Start *start, const Plan *plan) {
    Exchange *exchange = start->exchange;
    Context *context = start->context;
    bool auto_remove = removes_itself(start->inspect);
    if (auto_remove && targets_can_move(plan))
        return judge_refuse(
            &context->judge, RULE_PROTECTED_PATH,
            "a container that removes itself (--rm) cannot be checked between stop "
            "and start, as a guarded bind below the top level needs; run it again instead");
    if (auto_remove || (!targets_can_move(plan) && !context->judge.engine->mounts_at_init))
        return mount_held(start, NULL);
    if (!post(start, stop_action(exchange)))
        return false;
    if (start->reply->status >= 400)
        return true;
    if (!refresh(start))
        return false;
    return !container_runs(start->inspect)
               ? start_stopped(start)
               : judge_fail(&context->judge, 409, "the container did not stop; try again");
}

static bool lock_container(Start *start, const char *id) {
    Mounts *mounts = start->context->gateway->mounts;
    mounts_await_reconciled(start->context->gateway);
    start->tracked = tracked_enter(mounts, start->context->engine, id);
    if (!start->tracked)
        return judge_out_of_memory(&start->context->judge);
    start->tracked->handled = true;
    /* The container may have changed while this request waited for its lock, unless it has never
     * run. */
    return (start->inspect && start->tracked->pristine) || refresh(start);
}

/* The engine removes an --rm container whose start fails, and the docker CLI waits for that. */
static bool fail_as_engine_would(const Start *start, bool auto_remove) {
    if (!auto_remove || start->exchange->request.dialect != DIALECT_DOCKER)
        return false;
    Json *inspect = NULL;
    container_remove(start->context->engine, start->tracked->id);
    tracked_refresh(start->tracked, start->context->arena, &inspect);
    return false;
}

static bool repeat_refusal(const Start *start) {
    Tracked *tracked = start->tracked;
    if (!tracked->refusal)
        return true;
    judge_refuse(&start->context->judge, tracked->refusal_rule, "%s", tracked->refusal);
    free(tracked->refusal);
    tracked->refusal = NULL;
    return false;
}

static bool start_with_binds(Start *start, const Plan *plan) {
    Exchange *exchange = start->exchange;
    if (!lock_container(start, json_text_or(json_get(start->inspect, "Id"), "")))
        return false;
    if (container_runs(start->inspect))
        return asks_for(exchange, ACTION_RESTART) ? restart_running(start, plan)
                                                  : exchange_call(exchange, start->reply);
    bool auto_remove = removes_itself(start->inspect);
    return (repeat_refusal(start) && start_stopped(start)) ||
           fail_as_engine_would(start, auto_remove);
}

bool start_container(Exchange *exchange, const Json *inspect, Reply *reply) {
    Context *context = &exchange->context;
    Mounts *mounts = context->gateway->mounts;
    const char *label = foreign_own_label(context, inspect);
    if (!label) {
        bool will_mount = !container_runs(inspect) || asks_for(exchange, ACTION_RESTART);
        return (!will_mount || foreign_judge_mounting(context, inspect)) &&
               exchange_call(exchange, reply);
    }
    SCOPED(hold_free) Hold *record = hold_new(context, label);
    if (!record || !nested_serve(mounts, &context->judge, &record->plan))
        return false;
    if (!record->plan.hold)
        return exchange_call(exchange, reply);
    Start start = {exchange, context, .inspect = inspect, .reply = reply};
    bool started = start_with_binds(&start, &record->plan);
    tracked_leave(&start.tracked);
    return started;
}

bool start_mount_ahead(Exchange *exchange, const char *id, bool about_to_run) {
    Reply reply;
    Start start = {exchange, &exchange->context, .reply = &reply};
    bool ready = lock_container(&start, id);
    SCOPED(tracked_leave) Tracked *tracked = start.tracked;
    if (!ready || container_runs(start.inspect))
        return ready;
    free(tracked->refusal);
    tracked->refusal = NULL;
    ready = initialise(&start);
    tracked->pristine = tracked->pristine && !about_to_run;
    return ready && (succeeded(&reply) ||
                     context_complain(&exchange->context, reply.status,
                                      json_parse_reply(exchange->context.arena, reply.body)));
}

bool start_kill_if_lost(Exchange *exchange, const char *id) {
    Start start = {exchange, &exchange->context};
    bool killed = lock_container(&start, id) &&
                  (!start.tracked->lost || (kill_now(&start) && refresh(&start)));
    tracked_leave(&start.tracked);
    return killed;
}
