/* Turns the binds of a create into pins, guards and the label that records them. */
#include "common/base/path.h"
#include "gateway/binds/asked.h"
#include "gateway/binds/beneath.h"
#include "gateway/binds/binds.h"
#include "gateway/binds/copy.h"
#include "gateway/binds/nested.h"
#include "gateway/binds/placeholders.h"
#include "gateway/binds/survey.h"
#include "gateway/binds/tracked.h"
#include "policy/fields/rules.h"
#include "policy/flaws.h"
#include "policy/mounts/label.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

bool binds_judge(Exchange *exchange) {
    const Findings *findings = &exchange->findings;
    Judge *judge = &exchange->judge;
    Sensitive sensitive;
    Plan plan = {0};
    if (findings->binds && !(sensitive_load(judge, exchange->gateway, &sensitive) &&
                             asked_add_binds(exchange, &sensitive, &plan)))
        return false;
    if (!findings->asked_privileged)
        return true;
    if (plan.count != 1 || !plan_find(&plan, ROLE_SOCKET) || findings->volumes_from)
        return body_refuse_privileged(judge);
    judge_warn(judge,
               "the container is not privileged: it does not need that to use the engine's socket");
    return true;
}

bool binds_preview(const Gateway *gateway, Judge *judge, const Findings *findings) {
    Gateway closed = *gateway;
    Exchange exchange = {
        .gateway = &closed, .arena = judge->arena, .judge = *judge, .findings = *findings};
    bool allowed = binds_judge(&exchange);
    judge->verdict = exchange.judge.verdict;
    return allowed;
}

/* A bind of a socket's file dies with the listener, so where it can, the container gets the
 * sockets' directory and a link. That link is in its own file system, which no mount may cover. */
static bool can_link_socket(Exchange *exchange, const Plan *plan, const Mount *socket) {
    const Json *body = exchange->request.body;
    if (json_is_true(JSON_AT(body, "HostConfig", "ReadonlyRootfs")) ||
        json_is_true(json_get(body, "read_only_filesystem")) ||
        text_starts(socket->target, "/dev/") || plan_above(plan, socket) ||
        !copy_link_archive(exchange->arena, socket).length)
        return false;
    /* The link goes in by a copy. */
    if (plan_find(plan, ROLE_BIND) && flaw_stands(&exchange->judge, FLAW_HOST_MOUNT_RACE))
        return false;
    const Mount *mount;
    LIST_EACH(mount, plan->first)
        if (mount->role == ROLE_TMPFS ||
            (mount->role == ROLE_VOLUME && path_under("/run", mount->target)))
            return false;
    return true;
}

static void add_pin(Arena *arena, Pin ***end, Pin pin) {
    Pin *added = arena_alloc(arena, sizeof *added);
    if (!added)
        return;
    *added = pin;
    **end = added;
    *end = &added->next;
}

static Pin whole_pin(const char *path, const char *target, bool directory) {
    return (Pin){
        .root = path, .sub_path = "", .target = target, .read_only = true, .lone_file = !directory};
}

static Pin pin_for(Arena *arena, const Binds *binds, const Mount *mount) {
    switch (mount->role) {
    case ROLE_SOCKET:
        return whole_pin(path_join(arena, binds->nested_directory, mount->path), mount->target,
                         false);
    case ROLE_SYSTEM: /* not every distribution has them all */
        return whole_pin(access(mount->path, F_OK) == 0 &&
                                 beneath_shape(mount->path) != SHAPE_DIRECTORY
                             ? mount->path
                             : binds->empty_file,
                         mount->target, false);
    case ROLE_MASK:
        return whole_pin(mount->directory ? binds->empty_directory : binds->empty_file,
                         mount->target, mount->directory);
    default:
        return (Pin){.root = mount->root,
                     .sub_path = path_under(mount->path, mount->root),
                     .target = mount->target,
                     .read_only = mount->read_only,
                     .relabel = mount->relabel};
    }
}

/* Deeper than every other target, so that it is mounted last. */
static const char *tripwire_target(Arena *arena, const Plan *plan) {
    const char *target = PRIVATE_TARGET "/hold";
    const Mount *mount;
    LIST_EACH(mount, plan->first)
        while (mount->role <= ROLE_MASK && path_depth(target) <= path_depth(mount->target) &&
               !arena->failed)
            target = path_join(arena, target, "d");
    return target;
}

static const Pin *pins_for(Exchange *exchange, const Plan *plan, const Hold *hold) {
    Arena *arena = exchange->arena;
    const Binds *binds = exchange->gateway->binds;
    Pin *pins = NULL, **end = &pins;
    bool linked = false;
    const Mount *mount;
    LIST_EACH(mount, plan->first) {
        if (mount->role == ROLE_SOCKET && can_link_socket(exchange, plan, mount))
            linked = true;
        else if (mount->path && mount->role <= ROLE_MASK)
            add_pin(arena, &end, pin_for(arena, binds, mount));
    }
    if (linked)
        add_pin(arena, &end, whole_pin(binds->nested_directory, NESTED_TARGET, true));
    if (hold->tripwire)
        add_pin(arena, &end, whole_pin(hold->tripwire, tripwire_target(arena, plan), false));
    return pins;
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

static bool make_sources(Exchange *exchange, const Plan *plan) {
    const Mount *bind;
    LIST_EACH(bind, plan->first) {
        int error =
            bind->role == ROLE_BIND ? placeholders_make_source(exchange->gateway->binds, bind) : 0;
        if (error)
            return judge_fail(&exchange->judge, 400, "cannot make the bind source %s: %s",
                              bind->source, strerror(-error));
    }
    return true;
}

static bool forward_with_pins(Exchange *exchange, const Plan *plan, const char *label,
                              Reply *reply) {
    Binds *binds = exchange->gateway->binds;
    Judge *judge = &exchange->judge;
    SCOPED(hold_free) Hold *hold = hold_new(binds, judge, label);
    /* The engines want each source to exist at create, the tripwire too. */
    if (!hold || !binds_prepare(binds, judge) || !nested_serve(binds, judge, plan) ||
        (plan->hold && !hold_arm(hold, judge)))
        return false;
    bool plain_guards = !pins_supported(judge->engine) && judge->policy->recheck_unpinned;
    if (plain_guards && !hold_provide(hold, judge))
        return false;
    Pinning pinning = binds_pinning(exchange);
    pinning.hold_directory = hold->directory;
    bool sent = pins_add(&pinning, &exchange->request, pins_for(exchange, plan, hold)) &&
                exchange_call(exchange, reply);
    hold_free(&hold);
    pins_finish(&pinning);
    return sent;
}

static bool finish_container(Exchange *exchange, const Plan *plan, const char *id) {
    Binds *binds = exchange->gateway->binds;
    if (plan->hold) {
        SCOPED(tracked_leave) Tracked *tracked = tracked_enter(binds, exchange->engine, id);
        /* Unless a request that named it has been quicker than this reply. */
        if (tracked && tracked_claim(tracked, &exchange->judge, plan) && !tracked->handled) {
            tracked->pristine = true;
            tracked->copied_into = false;
        }
    }
    const Mount *mount;
    LIST_EACH(mount, plan->first) {
        if (mount->role == ROLE_SOCKET && can_link_socket(exchange, plan, mount) &&
            !copy_plant_link(exchange, id, mount)) {
            pins_remove_container(exchange->engine, id);
            return false;
        }
    }
    return true;
}

static bool create_container(Exchange *exchange, Sensitive *sensitive, Plan *plan, Reply *reply) {
    Arena *arena = exchange->arena;
    binds_await_reconciled(exchange->gateway->binds);
    if (!survey_guards(exchange, sensitive, plan) || !make_sources(exchange, plan))
        return false;
    if (plan_needs_hold(plan)) {
        plan->hold = new_hold_key(arena);
        body_forbid_unseen_starts(&exchange->judge, &exchange->request);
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
    json_set_string(exchange->arena, body_labels(exchange->arena, &exchange->request), LABEL_BINDS,
                    label_encode(exchange->arena, plan));
    return exchange_call(exchange, reply);
}

bool binds_create(Exchange *exchange, Reply *reply) {
    const Findings *findings = &exchange->findings;
    const char *pod_label = NULL;
    if (!asked_pod_label(exchange, &pod_label))
        return false;
    if (!findings->binds && !findings->volumes_from && !pod_label)
        return exchange_call(exchange, reply);
    Sensitive sensitive;
    Plan plan = {0};
    if (!sensitive_load(&exchange->judge, exchange->gateway, &sensitive) ||
        !asked_add_binds(exchange, &sensitive, &plan))
        return false;
    asked_add_others(exchange, &plan);
    if (!asked_add_inherited(exchange, &sensitive, pod_label, &plan))
        return false;
    if (!asked_has_sources(&plan))
        return exchange_call(exchange, reply);
    return exchange->request.route->body == BODY_POD
               ? create_pod(exchange, &plan, reply)
               : create_container(exchange, &sensitive, &plan, reply);
}
