#include "gateway/handlers/objects/create_binds.h"

#include "gateway/handlers/objects/copy.h"
#include "gateway/handlers/objects/other_mounts.h"
#include "gateway/mounts/mounts.h"
#include "gateway/mounts/nested.h"
#include "gateway/mounts/pins.h"
#include "gateway/mounts/placeholders.h"
#include "gateway/mounts/survey.h"
#include "gateway/mounts/tracked.h"
#include "policy/fields/rules.h"
#include "policy/mounts/label.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Whether a link to the gateway's socket can be put into the container. */
static bool has_writable_root(const Json *body) {
    return !json_is_true(JSON_AT(body, "HostConfig", "ReadonlyRootfs")) &&
           !json_is_true(json_get(body, "read_only_filesystem"));
}

static const char *new_hold_key(Arena *arena) {
    unsigned char random[HOLD_KEY_LENGTH / 2];
    if (uv_random(NULL, NULL, random, sizeof random, 0, NULL) < 0)
        return "";
    Text key = {.arena = arena};
    for (size_t i = 0; i < sizeof random; i++)
        text_add_format(&key, "%02x", random[i]);
    return text_string(&key);
}

static bool make_sources(Context *context, const Plan *plan) {
    const Mount *bind;
    LIST_EACH(bind, plan->first) {
        int error =
            bind->role == ROLE_BIND ? placeholders_make_source(context->gateway->mounts, bind) : 0;
        if (error == -ENOMEM)
            return judge_out_of_memory(&context->judge);
        if (error)
            return judge_fail(&context->judge, 400, "cannot make the bind source %s: %s",
                              bind->source, strerror(-error));
    }
    return true;
}

static bool forward_with_pins(Exchange *exchange, const Plan *plan, const char *label,
                              Reply *reply) {
    Context *context = &exchange->context;
    Mounts *mounts = context->gateway->mounts;
    Judge *judge = &context->judge;
    SCOPED(hold_free) Hold *hold = hold_new(context, label);
    /* The engines want each source to exist at create, the tripwire too. */
    if (!hold || !mounts_prepare(mounts, judge) || !nested_serve(mounts, judge, plan) ||
        (plan->hold && !hold_arm(hold, judge)))
        return false;
    bool plain_guards = !judge->engine->pins_sub_paths && judge->policy->recheck_unpinned;
    if (plain_guards && !hold_provide(hold, judge))
        return false;
    Pinning pinning = mounts_pinning(context);
    pinning.hold_directory = hold->directory;
    bool sent =
        pins_add(&pinning, &exchange->request,
                 pins_for_plan(context, plan, hold, has_writable_root(exchange->request.body))) &&
        exchange_call(exchange, reply);
    hold_free(&hold);
    pins_finish(&pinning);
    return sent;
}

static bool finish_container(Exchange *exchange, const Plan *plan, const char *id) {
    Context *context = &exchange->context;
    Mounts *mounts = context->gateway->mounts;
    if (plan->hold) {
        SCOPED(tracked_leave) Tracked *tracked = tracked_enter(mounts, context->engine, id);
        /* A request that named the container may have got to it before this reply came. */
        if (tracked && tracked_claim(tracked, &context->judge, plan) && !tracked->handled) {
            tracked->pristine = true;
            tracked->copied_into = false;
        }
    }
    const Mount *mount;
    LIST_EACH(mount, plan->first) {
        if (mount->role == ROLE_SOCKET && has_writable_root(exchange->request.body) &&
            nested_can_link(context, plan, mount) && !copy_socket_link(exchange, id, mount)) {
            container_remove(context->engine, id);
            return false;
        }
    }
    return true;
}

static bool create_container(Exchange *exchange, Sensitive *sensitive, Plan *plan, Reply *reply) {
    Context *context = &exchange->context;
    Arena *arena = context->arena;
    mounts_await_reconciled(context->gateway);
    if (!survey_guards(context, sensitive, plan) || !make_sources(context, plan))
        return false;
    survey_warn_of_masks(&context->judge, plan);
    if (plan_needs_hold(plan)) {
        plan->hold = new_hold_key(arena);
        body_forbid_unseen_starts(&context->judge, &exchange->request);
    }
    const char *label = label_encode(arena, plan);
    json_set_string(arena, body_labels(arena, &exchange->request), LABEL_BINDS, label);
    if (!forward_with_pins(exchange, plan, label, reply))
        return false;
    const char *id = json_text(json_get(json_parse_reply(arena, reply->body), "Id"));
    return reply->status / 100 != 2 || !id || finish_container(exchange, plan, id);
}

/* A pod mounts nothing itself: each container that joins it gets the binds in its label. */
static bool create_pod(Exchange *exchange, const Plan *plan, Reply *reply) {
    Context *context = &exchange->context;
    json_set_string(context->arena, body_labels(context->arena, &exchange->request), LABEL_BINDS,
                    label_encode(context->arena, plan));
    return exchange_call(exchange, reply);
}

bool create_with_binds(Exchange *exchange, Reply *reply) {
    Context *context = &exchange->context;
    const Findings *findings = &exchange->findings;
    const char *pod_label = NULL;
    if (!other_mounts_pod_label(exchange, &pod_label))
        return false;
    if (!findings->binds && !findings->volumes_from && !pod_label)
        return exchange_call(exchange, reply);
    Sensitive sensitive;
    Plan plan = {0};
    if (!sensitive_load(&context->judge, context->gateway, &sensitive) ||
        !survey_add_binds(context, &sensitive, findings->binds, &plan))
        return false;
    other_mounts_add_own(exchange, &plan);
    if (!other_mounts_add_inherited(exchange, &sensitive, pod_label, &plan))
        return false;
    if (!plan_has_host_paths(&plan))
        return exchange_call(exchange, reply);
    return exchange->request.route->body == BODY_POD
               ? create_pod(exchange, &plan, reply)
               : create_container(exchange, &sensitive, &plan, reply);
}
