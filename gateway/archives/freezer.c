#include "gateway/archives/freezer.h"

#include "gateway/archives/pauses.h"
#include "gateway/ownership/state.h"
#include "policy/flaws.h"

enum {
    SETTLE_MS = 250
};

bool freezer_is_needed(const Context *context) {
    return flaw_needing_freeze(&context->judge) != FLAW_COUNT;
}

CopyTarget *freezer_find_target(const Freezer *freezer, const char *id) {
    CopyTarget *target = freezer->targets;
    while (target && !text_equals(id, target->id))
        target = target->next;
    return target;
}

bool freezer_is_isolated(const Freezer *freezer, const char *id) {
    const CopyTarget *target = freezer_find_target(freezer, id);
    return target ? target->isolated
                  : known_is(&freezer->gateway->objects->known, id, TRAIT_ISOLATED);
}

static bool is_frozen(const Freezer *freezer, const char *id) {
    return freezer_find_target(freezer, id) ||
           (freezer->group_lock.held && !freezer_is_isolated(freezer, id));
}

/* No time-out: Docker itself keeps requests waiting for as long as a copy lasts. */
void freezer_await_unpaused(const Context *context, const char *id) {
    Freezer *freezer = context->gateway->freezer;
    while (context->engine->traits.mounts_for_copy && is_frozen(freezer, id))
        task_await(&freezer->changed, WAIT_FOREVER);
}

bool freezer_await(Context *context, uint64_t deadline, const char *obstacle) {
    return task_await(&context->gateway->freezer->changed, task_time_left(deadline)) ||
           judge_fail(&context->judge, 503, "waited %d seconds for %s; try again",
                      FREEZER_PATIENCE_MS / 1000, obstacle);
}

void freezer_unpause(Freezer *freezer, Engine *engine, const Strings *ids) {
    pauses_end(freezer->gateway, engine, ids);
    freezer->clock += ids->count > 0;
}

void freezer_unlock_group(Freezer *freezer, TaskLock **group_lock) {
    task_unlock(group_lock);
    task_broadcast(&freezer->changed);
}

void freezer_recover(Gateway *gateway, Engine *engine) {
    Freezer *freezer = gateway->freezer;
    SCOPED(arena_deinit) Arena arena = {0};
    if (!engine->traits.mounts_for_copy || !pauses_recorded(gateway, &arena).count)
        return;
    TaskLock *group_lock = task_lock(&freezer->group_lock);
    Strings recorded = pauses_recorded(gateway, &arena), left = {0};
    for (size_t i = 0; i < recorded.count; i++) {
        CopyTarget *target = freezer_find_target(freezer, recorded.items[i]);
        if (target) {
            target->paused = true;
            continue;
        }
        /* A copy must now take the group lock, and not rely on this pause, which is about to
         * end. */
        known_note(&gateway->objects->known, recorded.items[i], TRAIT_ISOLATED, false);
        strings_add(&arena, &left, recorded.items[i]);
    }
    freezer_unpause(freezer, engine, &left);
    freezer_unlock_group(freezer, &group_lock);
}

unsigned freezer_clock(const Gateway *gateway) {
    return gateway->freezer->clock;
}

bool freezer_interfered(Context *context, const char *id, unsigned clock) {
    const Freezer *freezer = context->gateway->freezer;
    if (freezer->clock == clock && !is_frozen(freezer, id))
        return false;
    freezer_await_unpaused(context, id);
    return true;
}

static bool any_paused(const Freezer *freezer) {
    const CopyTarget *target = freezer->targets;
    while (target && !target->paused)
        target = target->next;
    return target || freezer->group_lock.held;
}

void freezer_settle(const Gateway *gateway) {
    Freezer *freezer = gateway->freezer;
    uint64_t deadline = task_deadline(SETTLE_MS);
    while (any_paused(freezer) && task_await(&freezer->changed, task_time_left(deadline)))
        continue;
}
