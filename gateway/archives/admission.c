#include "gateway/archives/admission.h"

#include "gateway/archives/freezer.h"
#include "gateway/ownership/ownership.h"
#include "gateway/ownership/state.h"

#include <stdio.h>

enum {
    EXEC_START_MS = 2000
};

static void enter(Admission *admission, const Context *context, AdmissionKind kind,
                  const char *id) {
    Freezer *freezer = context->gateway->freezer;
    admission_end(admission);
    admission->freezer = freezer;
    admission->kind = kind;
    admission->id = id;
    admission->next = freezer->admitted;
    freezer->admitted = admission;
}

void admission_end(Admission *admission) {
    Freezer *freezer = admission->freezer;
    if (!freezer)
        return;
    Admission **link = &freezer->admitted;
    while (*link != admission)
        link = &(*link)->next;
    *link = admission->next;
    admission->freezer = NULL;
    task_broadcast(&freezer->changed);
}

void admission_for_container(Admission *admission, const Context *context, const char *id) {
    if (!context->engine->traits.mounts_for_copy)
        return;
    freezer_await_unpaused(context, id);
    enter(admission, context, ADMISSION_CONTAINER, id);
}

bool admission_for_exec(Admission *admission, Context *context, const char *id) {
    Freezer *freezer = context->gateway->freezer;
    if (!context->engine->traits.mounts_for_copy)
        return true;
    /* Finding an exec's container costs a request, so it is done only while a copy is under way. */
    Object exec;
    if (!freezer->targets && !freezer->group_lock.held)
        enter(admission, context, ADMISSION_EXEC, NULL);
    else if (ownership_inspect(context, OBJECT_EXEC, id, &exec))
        admission_for_container(admission, context,
                                json_text_or(json_get(exec.inspect, "ContainerID"), ""));
    else
        return false;
    size_t slot = freezer->exec_count++ % FREEZER_EXECS_KEPT;
    (void)snprintf(freezer->execs[slot].id, ID_LENGTH + 1, "%s", id);
    freezer->execs[slot].started_by = task_deadline(EXEC_START_MS);
    return true;
}

static bool shares_anything(const Findings *findings) {
    const Reference *reference = findings->references;
    while (reference && reference->kind == OBJECT_NETWORK)
        reference = reference->next;
    return reference || findings->binds;
}

/* A volume named like an ID is the anonymous volume of some container, and we do not know which. */
static bool joins_unknown(const Reference *reference) {
    return reference->kind == OBJECT_VOLUME && is_full_id(reference->name);
}

static bool joins(const Reference *reference) {
    return reference->kind == OBJECT_CONTAINER || joins_unknown(reference);
}

static bool must_wait(const Freezer *freezer, const Findings *findings) {
    const Reference *reference = NULL;
    const CopyTarget *target = NULL;
    LIST_EACH(reference, findings->references)
        LIST_EACH(target, freezer->targets)
            if (joins_unknown(reference) ? target->isolated
                                         : text_equals(reference->id, target->id))
                return true;
    return freezer->group_lock.held;
}

bool admission_for_create(Admission *admission, Context *context, const Findings *findings) {
    Freezer *freezer = context->gateway->freezer;
    admission->joins_before = freezer->joins;
    if (!context->engine->traits.mounts_for_copy || !shares_anything(findings))
        return true;
    for (uint64_t deadline = task_deadline(FREEZER_PATIENCE_MS); must_wait(freezer, findings);)
        if (!freezer_await(context, deadline, "a copy with a container that this one joins"))
            return false;
    const Reference *reference = NULL;
    LIST_EACH(reference, findings->references) {
        if (!joins(reference))
            continue;
        freezer->joins++;
        known_note(known_of(context), joins_unknown(reference) ? NULL : reference->id,
                   TRAIT_ISOLATED, false);
    }
    enter(admission, context, ADMISSION_CREATE, NULL);
    return true;
}

/* A client can name a container before its create is answered. So another container may have joined
 * it already, or a copy may have paused it as one that is not isolated. */
void admission_note_created(const Admission *admission, const Context *context,
                            const Findings *findings, const char *id) {
    const Freezer *freezer = context->gateway->freezer;
    if (!shares_anything(findings) && freezer->joins == admission->joins_before &&
        !freezer->group_lock.held)
        known_note(known_of(context), id, TRAIT_ISOLATED, true);
}
