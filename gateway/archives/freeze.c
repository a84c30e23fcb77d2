#include "gateway/archives/freeze.h"

#include "backends/engine/call.h"
#include "gateway/archives/admission.h"
#include "gateway/archives/freezer.h"
#include "gateway/archives/pauses.h"
#include "gateway/ownership/ownership.h"
#include "policy/flaws.h"

#include <stdlib.h>

enum {
    PAUSE_ROUNDS = 5,
    EXEC_POLL_MS = 5
};

/* These two read an inspect reply or a list entry. */
static bool has_status(const Json *container, const char *status) {
    const Json *state = json_get(container, "State");
    return text_equals(json_text_or(state, json_text(json_get(state, "Status"))), status);
}

static bool mounts_any(const Json *container, const Strings *volumes) {
    JSON_EACH(mount, json_get(container, "Mounts"))
        if (strings_have(volumes, json_text(json_get(mount, "Name"))))
            return true;
    return false;
}

bool freeze_will_pause(const Context *context, const Json *inspect) {
    return freezer_is_needed(context) && has_status(inspect, "running");
}

/* An archive that is still being unpacked into a volume can swap its paths as a container can. */
static bool must_queue(const Freezer *freezer, const Json *inspect) {
    const CopyTarget *target = NULL;
    LIST_EACH(target, freezer->targets)
        if (target->receiving && mounts_any(inspect, &target->volumes))
            return true;
    return freezer_find_target(freezer, object_id(OBJECT_CONTAINER, inspect)) != NULL;
}

static bool add_target(Freeze *freeze, const Json *inspect, bool receiving) {
    Context *context = freeze->context;
    Freezer *freezer = context->gateway->freezer;
    const char *id = object_id(OBJECT_CONTAINER, inspect);
    CopyTarget *target = freeze->target = malloc(sizeof *target);
    if (!target)
        return judge_out_of_memory(&context->judge);
    *target = (CopyTarget){.freezer = freezer,
                           .engine = context->engine,
                           .receiving = receiving,
                           .next = freezer->targets};
    target->id = arena_copy(&target->arena, id);
    JSON_EACH(mount, json_get(inspect, "Mounts"))
        if (!json_is_empty(json_get(mount, "Name")))
            strings_add(&target->arena, &target->volumes,
                        arena_copy(&target->arena, json_text_or(json_get(mount, "Name"), "")));
    target->isolated = freeze->fresh ? !target->volumes.count : freezer_is_isolated(freezer, id);
    freezer->targets = target;
    return !target->arena.failed || judge_out_of_memory(&context->judge);
}

/* Whether a request under way could unpause a container that this copy pauses, or fail on it. */
static bool request_is_in_the_way(const CopyTarget *target) {
    const Admission *request = NULL;
    LIST_EACH(request, target->freezer->admitted)
        if (request->kind == ADMISSION_EXEC || text_equals(request->id, target->id) ||
            !(target->isolated ||
              (request->id && freezer_is_isolated(target->freezer, request->id))))
            return true;
    return false;
}

/* An exec fails if its container is paused before its process exists. */
static void await_execs(const CopyTarget *target) {
    Freezer *freezer = target->freezer;
    for (size_t i = 0; i < FREEZER_EXECS_KEPT; i++) {
        while (task_time_left(freezer->execs[i].started_by)) {
            SCOPED(arena_deinit) Arena arena = {0};
            const char *id = arena_copy(&arena, freezer->execs[i].id);
            Json *exec = NULL;
            int status = engine_ask(target->engine, &arena, "GET",
                                    arena_format(&arena, "/exec/%s/json", id), NULL, &exec);
            if (status == 200 && json_is_empty(json_get(exec, "Pid")) &&
                !json_is(json_get(exec, "ExitCode"), JSON_NUMBER))
                task_sleep(EXEC_POLL_MS);
            else if (text_equals(id, freezer->execs[i].id))
                freezer->execs[i].started_by = 0;
        }
    }
}

bool freeze_begin(Freeze *freeze, Context *context, Json **inspect, bool receiving) {
    Freezer *freezer = context->gateway->freezer;
    if (!freezer_is_needed(context))
        return true;
    freeze->context = context;
    uint64_t deadline = task_deadline(FREEZER_PATIENCE_MS);
    while (must_queue(freezer, *inspect))
        if (!freezer_await(context, deadline, "another copy with this container or its volumes"))
            return false;
    if (!add_target(freeze, *inspect, receiving))
        return false;
    if (!freeze->target->isolated)
        freeze->group_lock = task_lock(&freezer->group_lock);
    for (deadline = task_deadline(FREEZER_PATIENCE_MS); request_is_in_the_way(freeze->target);)
        if (!freezer_await(context, deadline, "a container to start or stop before the copy"))
            return false;
    await_execs(freeze->target);
    return container_inspect(context, freeze->target->id, inspect);
}

/* Docker will restart the container by itself, and cannot pause it until then. */
static bool refuse_restarting(Context *context, const Json *container) {
    return flaw_admit(&context->judge, flaw_needing_freeze(&context->judge),
                      arena_format(context->arena,
                                   "the container %s cannot be paused against that while it is "
                                   "restarting; stop it first",
                                   object_name(container)));
}

/* A container that is restarting holds no directory open. It can reach the target only through a
 * shared volume or through /proc. */
static bool judge_restarting_other(const Freeze *freeze, const Json *entry) {
    Json *inspect = NULL;
    if (!container_inspect(freeze->context, object_id(OBJECT_CONTAINER, entry), &inspect))
        return false;
    return (!mounts_any(inspect, &freeze->target->volumes) &&
            json_is_empty(JSON_AT(inspect, "HostConfig", "PidMode"))) ||
           refuse_restarting(freeze->context, inspect);
}

static bool find_running_others(const Freeze *freeze, Strings *running) {
    const CopyTarget *target = freeze->target;
    Json *entries = NULL;
    if (!ownership_list_containers(freeze->context, false, &entries))
        return false;
    JSON_EACH(entry, entries) {
        const char *id = object_id(OBJECT_CONTAINER, entry);
        if (text_equals(id, target->id) || freezer_is_isolated(target->freezer, id))
            continue;
        if (has_status(entry, "running"))
            strings_add(freeze->context->arena, running, id);
        else if (has_status(entry, "restarting") && !judge_restarting_other(freeze, entry))
            return false;
    }
    return true;
}

/* Also false, but without a verdict, if a container has changed its state since it was
 * inspected. */
static bool pause_all(Freeze *freeze, const Json *inspect) {
    Context *context = freeze->context;
    CopyTarget *target = freeze->target;
    Strings running = {0}, paused = {0};
    if (has_status(inspect, "restarting"))
        return refuse_restarting(context, inspect);
    if (has_status(inspect, "running"))
        strings_add(context->arena, &running, target->id);
    if (!target->isolated && !find_running_others(freeze, &running))
        return false;
    target->freezer->clock += running.count > 0;
    bool all = pauses_begin(context->gateway, context->engine, context->arena, &running, &paused);
    for (size_t i = 0; i < paused.count; i++) {
        if (paused.items[i] == target->id)
            target->paused = true;
        else
            strings_add(context->arena, &freeze->others, paused.items[i]);
    }
    return all;
}

bool freeze_pause(Freeze *freeze, const Json *inspect) {
    Context *context = freeze->context;
    if (!freeze->target)
        return true;
    if (freeze->fresh && !has_status(inspect, "created"))
        return judge_fail(&context->judge, 409,
                          "the container was started before its create had been answered");
    for (int round = 1; !pause_all(freeze, inspect); round++) {
        Json *renewed = NULL;
        if (context->judge.verdict.status ||
            !container_inspect(context, freeze->target->id, &renewed))
            return false;
        if (round == PAUSE_ROUNDS)
            return flaw_admit(&context->judge, flaw_needing_freeze(&context->judge),
                              "the engine does not pause the containers against that; pipe the "
                              "files through exec");
        inspect = renewed;
    }
    return true;
}

void freeze_mounted(Freeze *freeze) {
    if (!freeze->group_lock)
        return;
    freezer_unpause(freeze->target->freezer, freeze->target->engine, &freeze->others);
    freeze->others = (Strings){0};
    freezer_unlock_group(freeze->target->freezer, &freeze->group_lock);
}

static void remove_target(CopyTarget *target) {
    Freezer *freezer = target->freezer;
    CopyTarget **link = &freezer->targets;
    while (*link != target)
        link = &(*link)->next;
    *link = target->next;
    arena_deinit(&target->arena);
    free(target);
    task_broadcast(&freezer->changed);
}

/* Takes the group lock, since another copy may be relying on this container's pause. */
static void unpause_target(CopyTarget *target) {
    Freezer *freezer = target->freezer;
    Engine *engine = target->engine;
    if (target->paused) {
        TaskLock *group_lock = target->isolated ? NULL : task_lock(&freezer->group_lock);
        freezer_unpause(freezer, engine, &(Strings){&target->id, 1});
        freezer_unlock_group(freezer, &group_lock);
    }
    remove_target(target);
    /* Any record of a pause that is left now means that a pause or an unpause failed. */
    if (!freezer->targets)
        freezer_recover(freezer->gateway, engine);
}

void freeze_end(Freeze *freeze) {
    if (!freeze->target)
        return;
    freeze->target->receiving = false;
    /* If the others are still paused, all are unpaused at once. */
    if (freeze->group_lock && freeze->target->paused) {
        strings_add(freeze->context->arena, &freeze->others, freeze->target->id);
        freeze->target->paused = false;
    }
    freeze_mounted(freeze);
    unpause_target(freeze->target);
    freeze->target = NULL;
}

/* Docker answers an inspect only when the copy is over, which a slow client can put off. The group
 * lock must not be held over that wait. */
static void unpause_when_sent(void *data) {
    CopyTarget *target = data;
    SCOPED(arena_deinit) Arena arena = {0};
    const char *path = arena_format(&arena, "/containers/%s/json", target->id);
    EngineRequest request = {
        .method = "GET", .target = engine_target(target->engine, &arena, path), .patient = true};
    (void)engine_call(target->engine, &arena, &request, &(Reply){0});
    unpause_target(target);
}

void freeze_end_later(Freeze *freeze) {
    freeze_mounted(freeze);
    if (freeze->target && task_start(unpause_when_sent, freeze->target) == 0)
        freeze->target = NULL;
}
