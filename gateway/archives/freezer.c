#include "gateway/archives/freezer.h"

#include "gateway/archives/archives.h"
#include "gateway/archives/freezer_state.h"
#include "gateway/archives/pauses.h"
#include "gateway/objects/objects.h"
#include "policy/flaws.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SETTLE_MS = 250,
    EXEC_START_MS = 2000
};

Freezer *freezer_new(Gateway *gateway) {
    Freezer *freezer = calloc(1, sizeof *freezer);
    if (freezer)
        freezer->gateway = gateway;
    return freezer;
}

Freezer *freezer_of(const Exchange *exchange) {
    return exchange->gateway->archives->freezer;
}

bool freezer_is_needed(const Exchange *exchange) {
    return flaw_needing_freeze(&exchange->judge) != FLAW_COUNT;
}

Target *freezer_find_target(const Freezer *freezer, const char *id) {
    Target *target = freezer->targets;
    while (target && !text_equals(id, target->id))
        target = target->next;
    return target;
}

bool freezer_is_solitary(const Freezer *freezer, const char *id) {
    const Target *target = freezer_find_target(freezer, id);
    return target ? target->solitary
                  : known_is(&freezer->gateway->objects->known, id, TRAIT_SOLITARY);
}

static bool is_frozen(const Freezer *freezer, const char *id) {
    return freezer_find_target(freezer, id) ||
           (freezer->turn.held && !freezer_is_solitary(freezer, id));
}

bool freezer_await(Exchange *exchange, uint64_t deadline, const char *obstacle) {
    return task_await(&freezer_of(exchange)->changed, task_time_left(deadline)) ||
           judge_fail(&exchange->judge, 503, "waited %d seconds for %s; try again",
                      FREEZER_PATIENCE_MS / 1000, obstacle);
}

void freezer_unpause(Freezer *freezer, Engine *engine, const Strings *ids) {
    pauses_end(freezer->gateway, engine, ids);
    freezer->clock += ids->count > 0;
}

void freezer_end_turn(Freezer *freezer, TaskLock **turn) {
    task_unlock(turn);
    task_broadcast(&freezer->changed);
}

void freezer_recover(Gateway *gateway, Engine *engine) {
    Freezer *freezer = gateway->archives->freezer;
    SCOPED(arena_deinit) Arena arena = {0};
    if (engine->traits.kind != ENGINE_DOCKER || !pauses_recorded(gateway, &arena).count)
        return;
    TaskLock *turn = task_lock(&freezer->turn);
    Strings recorded = pauses_recorded(gateway, &arena), left = {0};
    for (size_t i = 0; i < recorded.count; i++) {
        Target *target = freezer_find_target(freezer, recorded.items[i]);
        if (target) {
            target->paused = true;
            continue;
        }
        /* So that a copy waits for the turn, and does not rely on the pause that is ending. */
        known_note(&gateway->objects->known, recorded.items[i], TRAIT_SOLITARY, false);
        strings_add(&arena, &left, recorded.items[i]);
    }
    freezer_unpause(freezer, engine, &left);
    freezer_end_turn(freezer, &turn);
}

/* Docker carries out an unpause once the copy that it waits for has been cut off by our exit. */
void freezer_close(Gateway *gateway) {
    SCOPED(arena_deinit) Arena arena = {0};
    Engine *engine = &gateway->engines[ENGINE_DOCKER];
    if (!gateway->archives || !engine->present)
        return;
    freezer_settle(gateway);
    Strings recorded = pauses_recorded(gateway, &arena);
    pauses_end(gateway, engine, &recorded);
}

static bool add_waker(Exchange *exchange, Waker waker) {
    Freezer *freezer = freezer_of(exchange);
    freezer_release(exchange);
    /* Nothing is sent from an arena that has failed. */
    if (!(exchange->waker = arena_alloc(exchange->arena, sizeof waker)))
        return judge_fail(&exchange->judge, 503, "out of memory");
    waker.next = freezer->wakers;
    *exchange->waker = waker;
    freezer->wakers = exchange->waker;
    return true;
}

void freezer_release(Exchange *exchange) {
    Freezer *freezer = freezer_of(exchange);
    if (!exchange->waker)
        return;
    Waker **link = &freezer->wakers;
    while (*link != exchange->waker)
        link = &(*link)->next;
    *link = exchange->waker->next;
    exchange->waker = NULL;
    task_broadcast(&freezer->changed);
}

/* No time-out: Docker itself keeps these requests waiting for as long as a copy lasts. */
void freezer_admit(Exchange *exchange, const char *id, bool wakes) {
    Freezer *freezer = freezer_of(exchange);
    if (exchange->engine->traits.kind != ENGINE_DOCKER)
        return;
    while (is_frozen(freezer, id))
        task_await(&freezer->changed, WAIT_FOREVER);
    if (wakes)
        add_waker(exchange, (Waker){WAKER_CONTAINER, id});
}

static bool admit_exec_start(Exchange *exchange) {
    Freezer *freezer = freezer_of(exchange);
    const char *id = exchange->request.name;
    Object exec;
    if (freezer->targets || freezer->turn.held) {
        if (!ownership_inspect(exchange, OBJECT_EXEC, id, &exec))
            return false;
        freezer_admit(exchange, json_text_or(json_get(exec.inspect, "ContainerID"), ""), true);
    } else if (!add_waker(exchange, (Waker){WAKER_EXEC})) {
        return false;
    }
    size_t slot = freezer->exec_count++ % FREEZER_EXECS_KEPT;
    (void)snprintf(freezer->execs[slot].id, ID_LENGTH + 1, "%s", id);
    freezer->execs[slot].started_by = task_deadline(EXEC_START_MS);
    return true;
}

bool freezer_admit_route(Exchange *exchange) {
    const Route *route = exchange->request.route;
    if (exchange->engine->traits.kind != ENGINE_DOCKER)
        return true;
    if (route->action == ACTION_EXEC_START)
        return admit_exec_start(exchange);
    bool copies = route->action == ACTION_ARCHIVE;
    if (route->object == OBJECT_CONTAINER &&
        (copies || route->action == ACTION_ATTACH || (route->flags & ROUTE_CHANGES)))
        freezer_admit(exchange, exchange->request.name, !copies);
    return true;
}

static bool shares_anything(const Findings *findings) {
    const Reference *reference = findings->references;
    while (reference && reference->kind == OBJECT_NETWORK)
        reference = reference->next;
    return reference || findings->binds;
}

/* A volume with such a name is the anonymous one of some container. */
static bool joins_unknown(const Reference *reference) {
    return reference->kind == OBJECT_VOLUME && is_full_id(reference->name);
}

static bool joins(const Reference *reference) {
    return reference->kind == OBJECT_CONTAINER || joins_unknown(reference);
}

static bool must_wait(const Freezer *freezer, const Findings *findings) {
    const Reference *reference = NULL;
    const Target *target = NULL;
    LIST_EACH(reference, findings->references)
        LIST_EACH(target, freezer->targets)
            if (joins_unknown(reference) ? target->solitary
                                         : text_equals(reference->id, target->id))
                return true;
    return freezer->turn.held;
}

bool freezer_admit_create(Exchange *exchange) {
    Freezer *freezer = freezer_of(exchange);
    const Findings *findings = &exchange->findings;
    exchange->joins_before = freezer->joins;
    if (exchange->engine->traits.kind != ENGINE_DOCKER || !shares_anything(findings))
        return true;
    for (uint64_t deadline = task_deadline(FREEZER_PATIENCE_MS); must_wait(freezer, findings);)
        if (!freezer_await(exchange, deadline, "a copy with a container that this one joins"))
            return false;
    const Reference *reference = NULL;
    LIST_EACH(reference, findings->references) {
        if (!joins(reference))
            continue;
        freezer->joins++;
        known_note(&exchange->gateway->objects->known,
                   joins_unknown(reference) ? NULL : reference->id, TRAIT_SOLITARY, false);
    }
    return add_waker(exchange, (Waker){WAKER_CREATE});
}

/* The client can name a container before its create is answered. So it may have been joined
 * already, or paused as one that is not solitary. */
void freezer_note_created(Exchange *exchange, const char *id) {
    const Freezer *freezer = freezer_of(exchange);
    if (!shares_anything(&exchange->findings) && freezer->joins == exchange->joins_before &&
        !freezer->turn.held)
        known_note(&exchange->gateway->objects->known, id, TRAIT_SOLITARY, true);
}

unsigned freezer_clock(const Gateway *gateway) {
    return gateway->archives->freezer->clock;
}

bool freezer_interfered(Exchange *exchange, const char *id, unsigned clock) {
    const Freezer *freezer = freezer_of(exchange);
    if (freezer->clock == clock && !is_frozen(freezer, id))
        return false;
    freezer_admit(exchange, id, false);
    return true;
}

static bool any_paused(const Freezer *freezer) {
    const Target *target = freezer->targets;
    while (target && !target->paused)
        target = target->next;
    return target || freezer->turn.held;
}

void freezer_settle(const Gateway *gateway) {
    Freezer *freezer = gateway->archives->freezer;
    uint64_t deadline = task_deadline(SETTLE_MS);
    while (any_paused(freezer) && task_await(&freezer->changed, task_time_left(deadline)))
        continue;
}
