#include "gateway/mounts/tracked.h"

#include "backends/engine/backend.h"
#include "backends/search.h"
#include "common/system/log.h"
#include "gateway/core/audit.h"
#include "gateway/mounts/beneath.h"
#include "gateway/mounts/mountinfo.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FOLLOW_PAUSE_MS = 1000,
    KILL_PAUSE_MS = 50,
    KILL_ROUNDS = 200
};

Tracked *tracked_find(const Mounts *mounts, const Engine *engine, const char *id) {
    Tracked *tracked = mounts->tracked;
    while (tracked && !(tracked->engine == engine && text_equals(id, tracked->id)))
        tracked = tracked->next;
    return tracked;
}

Tracked *tracked_enter(Mounts *mounts, Engine *engine, const char *id) {
    Tracked *tracked = tracked_find(mounts, engine, id);
    if (!tracked) {
        if (!text_made_of(id, TEXT_HEX) || strlen(id) > ID_LENGTH ||
            !(tracked = malloc(sizeof *tracked)))
            return NULL;
        *tracked = (Tracked){
            .mounts = mounts, .engine = engine, .copied_into = true, .next = mounts->tracked};
        snprintf(tracked->id, sizeof tracked->id, "%s", id);
        mounts->tracked = tracked;
    }
    tracked->users++;
    task_lock(&tracked->lock);
    return tracked;
}

static void unref(Tracked *tracked) {
    if (--tracked->users || !tracked->gone)
        return;
    Tracked **link = &tracked->mounts->tracked;
    while (*link != tracked)
        link = &(*link)->next;
    *link = tracked->next;
    free(tracked->refusal);
    free(tracked);
}

void tracked_leave(Tracked **tracked) {
    if (!*tracked)
        return;
    TaskLock *lock = &(*tracked)->lock;
    task_unlock(&lock);
    unref(*tracked);
    *tracked = NULL;
}

bool tracked_claim(Tracked *tracked, Judge *judge, const Plan *plan) {
    const Tracked *other;
    LIST_EACH(other, tracked->mounts->tracked)
        if (other != tracked && text_equals(plan->hold, other->key))
            return judge_refuse(
                judge, RULE_LABEL_CHECK,
                "this container has the bind record of container %.12s; create it anew", other->id);
    snprintf(tracked->key, sizeof tracked->key, "%s", plan->hold);
    return true;
}

/* Runs @body in a task of its own, which ends with unref. */
static bool start_for(Tracked *tracked, TaskBody *body) {
    tracked->users++;
    if (task_start(body, tracked) == 0)
        return true;
    tracked->users--;
    return false;
}

static int inspect_now(const Tracked *tracked, Arena *arena, Json **inspect) {
    return engine_ask(tracked->engine, arena, "GET",
                      arena_format(arena, "/containers/%s/json", tracked->id), NULL, inspect);
}

static void end_run(Tracked *tracked) {
    hold_free(&tracked->hold);
    free(tracked->lost);
    tracked->lost = NULL;
}

int tracked_refresh(Tracked *tracked, Arena *arena, Json **inspect) {
    int status = inspect_now(tracked, arena, inspect);
    tracked->unreachable = status < 0;
    tracked->gone = status == 404;
    if (tracked->gone || (status == 200 && json_get(*inspect, "State") && !container_pid(*inspect)))
        end_run(tracked);
    return status;
}

int tracked_post(const Tracked *tracked, Arena *arena, const char *action, Reply *reply) {
    /* Only the engine's own API has `init`. */
    const char *prefix =
        text_among(action, "init wait") ? tracked->engine->backend->native_prefix : "";
    return engine_post(tracked->engine, arena,
                       arena_format(arena, "%s/containers/%s/%s", prefix, tracked->id, action),
                       reply);
}

bool tracked_kill(const Tracked *tracked) {
    for (int round = 0; round < KILL_ROUNDS; round++) {
        SCOPED(arena_deinit) Arena arena = {0};
        Json *inspect = NULL;
        int status = inspect_now(tracked, &arena, &inspect);
        if (status == 404 || (status == 200 && !container_pid(inspect)))
            return true;
        if (status < 0)
            return false;
        if (round)
            task_sleep(KILL_PAUSE_MS);
        /* Podman kills only what runs. */
        tracked_post(tracked, &arena, container_runs(inspect) ? "kill" : "stop?t=0", NULL);
    }
    return false;
}

static void follow(void *data) {
    Tracked *tracked = data;
    for (int round = 0; tracked->hold; round++) {
        SCOPED(arena_deinit) Arena arena = {0};
        Json *inspect = NULL;
        uint64_t began = uv_now(task_loop());
        if (engine_ready(tracked->engine))
            tracked_post(tracked, &arena, "wait", NULL);
        /* Without the pause, this would spin while the engine is away or ends each wait at once. */
        if (round && uv_now(task_loop()) - began < FOLLOW_PAUSE_MS)
            task_sleep(FOLLOW_PAUSE_MS);
        SCOPED(task_unlock) TaskLock *held = task_lock(&tracked->lock);
        if (tracked->hold)
            tracked_refresh(tracked, &arena, &inspect);
    }
    tracked->followed = false;
    unref(tracked);
}

static const char *bind_path_of(const Plan *plan, const Mount *mount) {
    const Mount *bind = plan_above(plan, mount);
    return bind && bind->role == ROLE_BIND ? bind->path : mount->root;
}

/* A guard below the top of the project is not needed once its path is deleted: a container may
 * create such a path anyway. */
static bool guard_still_needed(const Mount *mount) {
    if (mount->role != ROLE_ABSENT && !mount_is_guard(mount))
        return false;
    return mount->required || beneath_shape(mount->path) != SHAPE_ABSENT;
}

static bool was_touched(const Hold *hold, const Mount *mount) {
    return (mount->role == ROLE_ABSENT || mount_is_guard(mount)) &&
           watch_touched(hold->watch, mount->path, bind_path_of(&hold->plan, mount));
}

/* The first guard that no longer stands, or NULL. @points are the container's mount points, or NULL
 * if they are not known. @unseen: nobody has watched the guards for a while. */
static const Mount *find_lost(const Hold *hold, const Strings *points, bool unseen) {
    const Mount *mount;
    LIST_EACH(mount, hold->plan.first) {
        if (!(unseen || was_touched(hold, mount)) || !guard_still_needed(mount))
            continue;
        if (points ? !strings_have(points, mount->target)
                   : !unseen || (mount->role == ROLE_ABSENT) !=
                                    (beneath_shape(mount->path) == SHAPE_ABSENT))
            return mount;
    }
    return NULL;
}

const Mount *tracked_find_touched(const Hold *hold) {
    return watch_touched(hold->watch, NULL, NULL) ? find_lost(hold, NULL, false) : NULL;
}

/* False if it had to be killed instead. */
static bool pause_or_kill(const Tracked *tracked) {
    SCOPED(arena_deinit) Arena arena = {0};
    Json *inspect = NULL;
    if (!tracked->engine->traits.cannot_kill_paused &&
        tracked_post(tracked, &arena, "pause", NULL) / 100 == 2)
        return true;
    int status = inspect_now(tracked, &arena, &inspect);
    if (status == 404 || (status == 200 && (!container_runs(inspect) ||
                                            json_is_true(JSON_AT(inspect, "State", "Paused")))))
        return true;
    tracked_kill(tracked);
    return false;
}

static void stop_for_lost_guard(Tracked *tracked, Arena *arena, const char *path) {
    path = arena_copy(arena, path);
    if (!(tracked->lost = strdup(path))) {
        tracked_kill(tracked);
        return;
    }
    const char *outcome = pause_or_kill(tracked) ? "it is paused until it is restarted"
                                                 : "the engine cannot pause it, so it is killed";
    const char *detail = arena_format(arena,
                                      "container %.12s no longer has a guard on %s, which was "
                                      "replaced, removed or made on the host: %s",
                                      tracked->id, text_printable(arena, path), outcome);
    log_say(LOG_WARNING, "%s", detail);
    audit_record(tracked->mounts->gateway->audit,
                 &(AuditEntry){.event = AUDIT_GATEWAY,
                               .rule = RULE_PROTECTED_PATH,
                               .engine = engine_kind_name(tracked->engine->traits.kind),
                               .detail = detail});
}

static void check_guards(Tracked *tracked, const Json *inspect, bool unseen) {
    SCOPED(arena_deinit) Arena arena = {0};
    if (!tracked->hold || tracked->lost)
        return;
    Strings points;
    bool known =
        mountinfo_of_container(&arena, container_pid(inspect), &tracked->hold->plan, &points);
    const Mount *lost = find_lost(tracked->hold, known ? &points : NULL, unseen);
    if (lost)
        stop_for_lost_guard(tracked, &arena, lost->path);
}

void tracked_check_guards(Tracked *tracked, const Json *inspect) {
    check_guards(tracked, inspect, true);
}

/* It does not take the lock, which a slow copy could keep for ever. */
static void check_after_change(void *data) {
    Tracked *tracked = data;
    while (tracked->check_again) {
        SCOPED(arena_deinit) Arena arena = {0};
        Json *inspect = NULL;
        tracked->check_again = false;
        int status = inspect_now(tracked, &arena, &inspect);
        if (status != 404 && (status != 200 || container_pid(inspect)))
            check_guards(tracked, inspect, false);
    }
    tracked->checking = false;
    /* An unpause that was admitted just before may have reached the engine after our pause. */
    if (tracked->lost)
        task_sleep(FOLLOW_PAUSE_MS);
    if (tracked->lost && !tracked->lock.held)
        pause_or_kill(tracked);
    unref(tracked);
}

static void notice_change(Tracked *tracked) {
    if (!tracked->hold || tracked->lost || !tracked_find_touched(tracked->hold))
        return;
    tracked->check_again = true;
    if (!tracked->checking) {
        tracked->checking = true;
        if (!start_for(tracked, check_after_change))
            tracked->checking = false;
    }
}

void tracked_notice_change(void *data) {
    const Mounts *mounts = data;
    Tracked *tracked;
    LIST_EACH(tracked, mounts->tracked)
        notice_change(tracked);
}

static bool needs_following(const Plan *plan) {
    const Mount *mount = plan->first;
    while (mount && mount_is_asked(mount))
        mount = mount->next;
    return mount != NULL;
}

void tracked_adopt(Tracked *tracked, Hold **hold) {
    end_run(tracked);
    if (!needs_following(&(*hold)->plan)) {
        hold_free(hold);
        return;
    }
    tracked->hold = *hold;
    *hold = NULL;
    notice_change(tracked);
    if (!tracked->followed) {
        tracked->followed = true;
        if (!start_for(tracked, follow))
            tracked->followed = false;
    }
}
