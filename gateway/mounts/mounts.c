
#include "gateway/mounts/mounts.h"

#include "common/base/path.h"
#include "common/system/log.h"
#include "gateway/mounts/nested.h"
#include "gateway/mounts/placeholders.h"
#include "gateway/mounts/survey.h"
#include "gateway/mounts/tracked.h"
#include "gateway/ownership/ownership.h"
#include "policy/fields/rules.h"
#include "policy/mounts/label.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    RECONCILE_PAUSE_MS = 1000,
    RECONCILE_ROUNDS = 5
};

int mounts_open(Gateway *gateway) {
    Mounts *mounts = gateway->mounts = calloc(1, sizeof *mounts);
    if (!mounts)
        return -ENOMEM;
    Arena *arena = &mounts->arena;
    mounts->gateway = gateway;
    mounts->hold_directories = path_join(arena, gateway->state_directory, "holds");
    mounts->empty_directory = path_join(arena, gateway->state_directory, "empty-directory");
    mounts->empty_file = path_join(arena, gateway->state_directory, "empty-file");
    mounts->ledger = path_join(arena, gateway->state_directory, "placeholders.jsonl");
    mounts->nested_directory = path_join(arena, gateway->runtime_directory, "nested");
    mounts->on_change = tracked_notice_change;
    mounts->scanner = scanner_new();
    if (arena->failed || !mounts->scanner)
        return -ENOMEM;
    mounts->used = access(mounts->hold_directories, F_OK) == 0 || errno != ENOENT;
    hold_disarm_all(mounts);
    placeholders_load(mounts);
    int error = access(mounts->nested_directory, F_OK) == 0 ? nested_open(mounts) : 0;
    if (error)
        log_say(LOG_WARNING, "cannot listen in %s: %s", mounts->nested_directory, strerror(-error));
    return 0;
}

void mounts_await_reconciled(const Gateway *gateway) {
    task_group_wait(&gateway->mounts->reconcilers);
}

/* Starts to watch a container that may have run while no gateway did. */
static bool resume(Context *context, const Json *entry, const Plan *plan) {
    Judge *judge = &context->judge;
    SCOPED(tracked_leave)
    Tracked *tracked = tracked_enter(context->gateway->mounts, context->engine,
                                     json_text_or(json_get(entry, "Id"), ""));
    if (tracked)
        tracked_claim(tracked, judge, plan);
    if (!tracked || tracked->hold)
        return tracked != NULL;
    /* The list may be out of date: a start that an earlier run sent may still be on its way. */
    Json *inspect = NULL;
    int status = tracked_refresh(tracked, judge->arena, &inspect);
    if (status != 200 || !container_pid(inspect))
        return status == 200 || status == 404;
    if (container_is_initialised(inspect))
        return container_pid(inspect) == tracked->verified_pid || tracked_kill(tracked);
    SCOPED(hold_free) Hold *hold = hold_new(context, label_of(entry));
    if (!hold || !hold_watch(hold, judge))
        return false;
    tracked_adopt(tracked, &hold);
    tracked_check_guards(tracked, inspect);
    return true;
}

static bool reconcile(Mounts *mounts, Engine *engine) {
    Gateway *gateway = mounts->gateway;
    SCOPED(arena_deinit) Arena arena = {0};
    SCOPED(context_close) Context context = context_open(gateway, engine, &arena);
    Json *list = NULL;
    const char *path = arena_format(&arena, "/containers/json?all=true&filters=%s",
                                    ownership_filter(&arena, &gateway->project));
    if (engine_ask(engine, &arena, "GET", path, NULL, &list) != 200 || !json_is(list, JSON_ARRAY))
        return false;
    bool complete = true;
    JSON_EACH(entry, list) {
        const char *label = label_of(entry),
                   *owner = json_text(JSON_AT(entry, "Labels", LABEL_ROOT));
        Plan plan;
        if (label && text_equals(owner, gateway->project.root) &&
            label_decode(&arena, label, &plan) && plan.hold)
            complete = resume(&context, entry, &plan) && complete;
    }
    if (context.judge.verdict.status)
        log_say(LOG_WARNING, "%s", context.judge.verdict.detail);
    return complete && !arena.failed;
}

static void reconcile_engine(void *data) {
    const Reconciliation *job = data;
    Mounts *mounts = job->mounts;
    Gateway *gateway = mounts->gateway;
    Engine *engine = job->engine;
    SCOPED(task_unlock) TaskLock *held = task_lock(&mounts->reconciling);
    bool *done = &mounts->reconciled[engine->traits.kind];
    if (!mounts->used) {
        *done = true;
        return;
    }
    /* Only the first time: later, a request may be using a helper container. */
    if (!*done)
        pins_tidy(engine, &gateway->project);
    for (int round = 1;
         !(*done = reconcile(mounts, engine)) && engine->present && round < RECONCILE_ROUNDS;
         round++)
        task_sleep(RECONCILE_PAUSE_MS);
    if (!*done)
        log_say(LOG_WARNING,
                "cannot learn which containers on %s have binds: their guards are not watched",
                engine->path);
    placeholders_release(mounts);
}

int mounts_engine_found(Gateway *gateway, Engine *engine) {
    Mounts *mounts = gateway->mounts;
    Reconciliation *job = &mounts->reconciliations[engine->sought];
    *job = (Reconciliation){mounts, engine};
    return task_group_start(&mounts->reconcilers, reconcile_engine, job);
}

static void refresh(Mounts *mounts, Engine *engine, const char *id) {
    SCOPED(arena_deinit) Arena arena = {0};
    SCOPED(tracked_leave) Tracked *tracked = tracked_enter(mounts, engine, id);
    Json *inspect = NULL;
    if (tracked)
        tracked_refresh(tracked, &arena, &inspect);
}

/* It skips containers that a start or a copy is busy with. */
static void refresh_all(Mounts *mounts, Engine *engine) {
    SCOPED(arena_deinit) Arena arena = {0};
    Strings ids = {0};
    const Tracked *tracked;
    LIST_EACH(tracked, mounts->tracked)
        if (tracked->engine == engine && !tracked->lock.held)
            strings_add(&arena, &ids, arena_copy(&arena, tracked->id));
    for (size_t i = 0; i < ids.count; i++)
        refresh(mounts, engine, ids.items[i]);
}

void mounts_removed(const Context *context, const char *id) {
    Mounts *mounts = context->gateway->mounts;
    if (!id)
        refresh_all(mounts, context->engine);
    else if (tracked_find(mounts, context->engine, id))
        refresh(mounts, context->engine, id);
}

void mounts_close(Gateway *gateway) {
    Mounts *mounts = gateway->mounts;
    if (!mounts)
        return;
    nested_close(mounts);
    watcher_stop(mounts->watcher);
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        Engine *engine = &gateway->engines[kind];
        if (mounts->used && engine->present) {
            refresh_all(mounts, engine);
            pins_tidy(engine, &gateway->project);
        }
    }
    placeholders_release(mounts);
}

bool mounts_busy(const Gateway *gateway) {
    const Tracked *tracked;
    LIST_EACH(tracked, gateway->mounts->tracked)
        if (tracked->hold && !tracked->unreachable)
            return true;
    return false;
}

bool mounts_keep_paused(const Gateway *gateway, const Engine *engine, const char *id) {
    const Tracked *tracked = tracked_find(gateway->mounts, engine, id);
    return tracked && tracked->lost;
}

bool mounts_judge(Context *context, const Findings *findings) {
    Judge *judge = &context->judge;
    Sensitive sensitive;
    Plan plan = {0};
    if (findings->binds && !(sensitive_load(judge, context->gateway, &sensitive) &&
                             survey_add_binds(context, &sensitive, findings->binds, &plan)))
        return false;
    if (!findings->asked_privileged)
        return true;
    if (plan.count != 1 || !plan_find(&plan, ROLE_SOCKET) || findings->volumes_from)
        return body_refuse_privileged(judge);
    judge_warn(judge,
               "the container is not privileged: it does not need that to use the engine's socket");
    return true;
}

void mounts_show_as_asked(const Context *context, Json *container) {
    label_show_as_asked(context->arena, container, context->engine->traits.lists_mounts_as_binds);
}
