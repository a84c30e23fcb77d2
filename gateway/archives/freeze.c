#include "gateway/archives/freeze.h"

#include "gateway/archives/freezer_state.h"
#include "gateway/archives/pauses.h"
#include "gateway/objects/objects.h"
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

bool freeze_will_pause(const Exchange *exchange, const Json *inspect) {
    return freezer_is_needed(exchange) && has_status(inspect, "running");
}

/* An archive that is still being unpacked into a volume can swap its paths as a container can. */
static bool must_queue(const Freezer *freezer, const Json *inspect) {
    const Target *target = NULL;
    LIST_EACH(target, freezer->targets)
        if (target->receiving && mounts_any(inspect, &target->volumes))
            return true;
    return freezer_find_target(freezer, object_id(OBJECT_CONTAINER, inspect)) != NULL;
}

static bool add_target(Freeze *freeze, const Json *inspect, bool receiving) {
    Exchange *exchange = freeze->exchange;
    Freezer *freezer = freezer_of(exchange);
    const char *id = object_id(OBJECT_CONTAINER, inspect);
    Target *target = freeze->target = malloc(sizeof *target);
    if (!target)
        return judge_fail(&exchange->judge, 503, "out of memory");
    *target = (Target){.freezer = freezer,
                       .engine = exchange->engine,
                       .receiving = receiving,
                       .next = freezer->targets};
    target->id = arena_copy(&target->arena, id);
    JSON_EACH(mount, json_get(inspect, "Mounts"))
        if (!json_is_empty(json_get(mount, "Name")))
            strings_add(&target->arena, &target->volumes,
                        arena_copy(&target->arena, json_text_or(json_get(mount, "Name"), "")));
    target->solitary = freeze->fresh ? !target->volumes.count : freezer_is_solitary(freezer, id);
    freezer->targets = target;
    return !target->arena.failed || judge_fail(&exchange->judge, 503, "out of memory");
}

static bool has_waker(const Target *target) {
    const Waker *waker = NULL;
    LIST_EACH(waker, target->freezer->wakers)
        if (waker->kind == WAKER_EXEC || text_equals(waker->id, target->id) ||
            !(target->solitary || (waker->id && freezer_is_solitary(target->freezer, waker->id))))
            return true;
    return false;
}

/* An exec fails if its container is paused before its process exists. */
static void await_execs(const Target *target) {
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

bool freeze_begin(Freeze *freeze, Exchange *exchange, Json **inspect, bool receiving) {
    Freezer *freezer = freezer_of(exchange);
    if (!freezer_is_needed(exchange))
        return true;
    freeze->exchange = exchange;
    freezer_release(exchange);
    uint64_t deadline = task_deadline(FREEZER_PATIENCE_MS);
    while (must_queue(freezer, *inspect))
        if (!freezer_await(exchange, deadline, "another copy with this container or its volumes"))
            return false;
    if (!add_target(freeze, *inspect, receiving))
        return false;
    if (!freeze->target->solitary)
        freeze->turn = task_lock(&freezer->turn);
    for (deadline = task_deadline(FREEZER_PATIENCE_MS); has_waker(freeze->target);)
        if (!freezer_await(exchange, deadline, "a container to start or stop before the copy"))
            return false;
    await_execs(freeze->target);
    return exchange_fetch_container(exchange, freeze->target->id, inspect);
}

/* Docker will start it again by itself, and cannot pause it until then. */
static bool refuse_restarting(Exchange *exchange, const Json *container) {
    return flaw_admit(&exchange->judge, flaw_needing_freeze(&exchange->judge),
                      arena_format(exchange->arena,
                                   "the container %s cannot be paused against that while it is "
                                   "restarting; stop it first",
                                   object_name(container)));
}

/* One that starts afresh holds nothing open, so it needs a way in: a volume, or /proc. */
static bool judge_restarting_other(const Freeze *freeze, const Json *entry) {
    Json *inspect = NULL;
    if (!exchange_fetch_container(freeze->exchange, object_id(OBJECT_CONTAINER, entry), &inspect))
        return false;
    return (!mounts_any(inspect, &freeze->target->volumes) &&
            json_is_empty(JSON_AT(inspect, "HostConfig", "PidMode"))) ||
           refuse_restarting(freeze->exchange, inspect);
}

static bool find_running_others(const Freeze *freeze, Strings *running) {
    const Target *target = freeze->target;
    Json *entries = NULL;
    if (!objects_list_own_containers(freeze->exchange, "", &entries))
        return false;
    JSON_EACH(entry, entries) {
        const char *id = object_id(OBJECT_CONTAINER, entry);
        if (text_equals(id, target->id) || freezer_is_solitary(target->freezer, id))
            continue;
        if (has_status(entry, "running"))
            strings_add(freeze->exchange->arena, running, id);
        else if (has_status(entry, "restarting") && !judge_restarting_other(freeze, entry))
            return false;
    }
    return true;
}

/* False also, without a verdict, if a container was not found running as it had been seen. */
static bool pause_all(Freeze *freeze, const Json *inspect) {
    Exchange *exchange = freeze->exchange;
    Target *target = freeze->target;
    Strings running = {0}, paused = {0};
    if (has_status(inspect, "restarting"))
        return refuse_restarting(exchange, inspect);
    if (has_status(inspect, "running"))
        strings_add(exchange->arena, &running, target->id);
    if (!target->solitary && !find_running_others(freeze, &running))
        return false;
    target->freezer->clock += running.count > 0;
    bool all =
        pauses_begin(exchange->gateway, exchange->engine, exchange->arena, &running, &paused);
    for (size_t i = 0; i < paused.count; i++) {
        if (paused.items[i] == target->id)
            target->paused = true;
        else
            strings_add(exchange->arena, &freeze->others, paused.items[i]);
    }
    return all;
}

bool freeze_pause(Freeze *freeze, const Json *inspect) {
    Exchange *exchange = freeze->exchange;
    if (!freeze->target)
        return true;
    if (freeze->fresh && !has_status(inspect, "created"))
        return judge_fail(&exchange->judge, 409,
                          "the container was started before its create had been answered");
    for (int round = 1; !pause_all(freeze, inspect); round++) {
        Json *renewed = NULL;
        if (exchange->judge.verdict.status ||
            !exchange_fetch_container(exchange, freeze->target->id, &renewed))
            return false;
        if (round == PAUSE_ROUNDS)
            return flaw_admit(&exchange->judge, flaw_needing_freeze(&exchange->judge),
                              "the engine does not pause the containers against that; pipe the "
                              "files through exec");
        inspect = renewed;
    }
    return true;
}

void freeze_mounted(Freeze *freeze) {
    if (!freeze->turn)
        return;
    freezer_unpause(freeze->target->freezer, freeze->target->engine, &freeze->others);
    freeze->others = (Strings){0};
    freezer_end_turn(freeze->target->freezer, &freeze->turn);
}

static void remove_target(Target *target) {
    Freezer *freezer = target->freezer;
    Target **link = &freezer->targets;
    while (*link != target)
        link = &(*link)->next;
    *link = target->next;
    arena_deinit(&target->arena);
    free(target);
    task_broadcast(&freezer->changed);
}

/* With the turn, since another copy may be relying on this container's pause. */
static void thaw(Target *target) {
    Freezer *freezer = target->freezer;
    Engine *engine = target->engine;
    if (target->paused) {
        TaskLock *turn = target->solitary ? NULL : task_lock(&freezer->turn);
        freezer_unpause(freezer, engine, &(Strings){&target->id, 1});
        freezer_end_turn(freezer, &turn);
    }
    remove_target(target);
    /* A record that is left means that a pause or an unpause went wrong. */
    if (!freezer->targets)
        freezer_recover(freezer->gateway, engine);
}

void freeze_end(Freeze *freeze) {
    if (!freeze->target)
        return;
    freeze->target->receiving = false;
    /* Side by side with the others, if they are still paused. */
    if (freeze->turn && freeze->target->paused) {
        strings_add(freeze->exchange->arena, &freeze->others, freeze->target->id);
        freeze->target->paused = false;
    }
    freeze_mounted(freeze);
    thaw(freeze->target);
    freeze->target = NULL;
}

/* Docker answers an inspect only when the copy is over, which a slow client can put off. The turn
 * must not be held over that wait. */
static void thaw_when_sent(void *data) {
    Target *target = data;
    SCOPED(arena_deinit) Arena arena = {0};
    const char *path = arena_format(&arena, "/containers/%s/json", target->id);
    EngineRequest request = {
        .method = "GET", .target = engine_target(target->engine, &arena, path), .patient = true};
    (void)engine_call(target->engine, &arena, &request, &(Reply){0});
    thaw(target);
}

void freeze_end_later(Freeze *freeze) {
    freeze_mounted(freeze);
    if (freeze->target && task_start(thaw_when_sent, freeze->target) == 0)
        freeze->target = NULL;
}
