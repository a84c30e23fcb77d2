/* The project's containers that have binds: which of them run, and whether their guards stand. */
#pragma once

#include "backends/engine/call.h"
#include "backends/engine/objects.h"
#include "gateway/mounts/hold.h"

typedef struct Tracked {
    Mounts *mounts;
    Engine *engine;
    char id[ID_LENGTH + 1];
    char key[HOLD_KEY_LENGTH + 1]; /* of its hold, once known */
    TaskLock lock;                 /* over a start or a copy */
    unsigned users;
    Hold *hold;           /* while it has guards or placeholders in use */
    int64_t verified_pid; /* of an init that was held */
    bool pristine;        /* its file system is its image's: never run, nothing copied in */
    bool copied_into;     /* a copy may have written to it */
    bool handled;         /* a start or a copy has locked it before */
    bool gone, followed, unreachable;
    bool checking, check_again;
    char *lost;    /* the path of a guard that no longer stands */
    char *refusal; /* of an attach, kept for the start that follows */
    Rule refusal_rule;
    struct Tracked *next;
} Tracked;

Tracked *tracked_find(const Mounts *mounts, const Engine *engine, const char *id);
/* Finds or adds it, and waits for its lock. NULL without memory.
 * `SCOPED(tracked_leave) Tracked *tracked = tracked_enter(...);` */
Tracked *tracked_enter(Mounts *mounts, Engine *engine, const char *id);
void tracked_leave(Tracked **tracked);

/* The rest need the lock, unless they say otherwise. */

/* Ties the hold key in @plan to this container. It refuses a label that was copied from another
 * container, with which a client could arm that container's tripwire. */
bool tracked_claim(Tracked *tracked, Judge *judge, const Plan *plan);
/* Takes over *@hold, whose container now has its mounts, and watches it until that ends. */
void tracked_adopt(Tracked *tracked, Hold **hold);
/* Inspects the container, and frees its hold if it has stopped or is gone. Returns the status. */
int tracked_refresh(Tracked *tracked, Arena *arena, Json **inspect);
/* Pauses the container if a guard is missing from its mounts. For one that ran unwatched. */
void tracked_check_guards(Tracked *tracked, const Json *inspect);
/* No lock. A POST without a body to one of the container's routes, such as "kill". */
int tracked_post(const Tracked *tracked, Arena *arena, const char *action, Reply *reply);
/* No lock. Kills it, and returns once it has lost its mounts, with whether it has. */
bool tracked_kill(const Tracked *tracked);
/* No lock. A guard of @hold that was moved or replaced since it was watched, or NULL. */
const Mount *tracked_find_touched(const Hold *hold);
/* No lock, no task: the watcher's callback. */
void tracked_notice_change(void *data);
