/* The project's containers that have binds: which of them run, and whether their guards stand. */
#pragma once

#include "gateway/binds/hold.h"

enum {
    CONTAINER_ID_LENGTH = 64
};

typedef struct Tracked {
    Binds *binds;
    Engine *engine;
    char id[CONTAINER_ID_LENGTH + 1];
    char key[HOLD_KEY_LENGTH + 1]; /* of its hold, once known */
    TaskLock lock;                 /* over a start or a copy */
    unsigned users;
    Hold *hold;           /* while it has guards or placeholders in use */
    int64_t verified_pid; /* of an init that was held */
    bool pristine;        /* its file system is its image's: never run, nothing copied in */
    bool copied_into;     /* or that is not known */
    bool handled;         /* a start or a copy has been at it */
    bool gone, followed, unreachable;
    bool checking, check_again;
    char *lost;    /* the path of a guard that no longer stands */
    char *refusal; /* of an attach, kept for the start that follows */
    Rule refusal_rule;
    struct Tracked *next;
} Tracked;

Tracked *tracked_find(const Binds *binds, const Engine *engine, const char *id);
/* Finds or adds it, and waits for its lock. NULL without memory.
 * `SCOPED(tracked_leave) Tracked *tracked = tracked_enter(...);` */
Tracked *tracked_enter(Binds *binds, Engine *engine, const char *id);
void tracked_leave(Tracked **tracked);

/* The rest need the lock, unless they say otherwise. */

/* Ties @plan's hold to this container. It refuses a label copied from another, by which one could
 * arm that one's tripwire. */
bool tracked_claim(Tracked *tracked, Judge *judge, const Plan *plan);
/* Takes over *@hold, whose container now has its mounts, and watches it until that ends. */
void tracked_adopt(Tracked *tracked, Hold **hold);
/* Asks the engine, and lets go of what a stopped or removed container needed. Returns the status.
 */
int tracked_refresh(Tracked *tracked, Arena *arena, Json **inspect);
/* Pauses the container if a guard is missing from its mounts. For one whose past went unseen. */
void tracked_audit(Tracked *tracked, const Json *inspect);
/* No lock. A POST without a body to one of the container's routes, such as "kill". */
int tracked_order(const Tracked *tracked, Arena *arena, const char *action, Reply *reply);
/* No lock. Kills it, and returns once it has lost its mounts, with whether it has. */
bool tracked_kill(const Tracked *tracked);
/* No lock. A guard of @hold that was moved or replaced since it was watched, or NULL. */
const Mount *tracked_find_touched(const Hold *hold);
/* No lock, no task: the watcher's callback. */
void tracked_notice_change(void *data);

/* About a Docker-style inspect reply. */
int64_t container_pid(const Json *inspect);         /* 0 unless it has mounts */
bool container_is_initialised(const Json *inspect); /* has mounts, but does not run yet */
bool container_runs(const Json *inspect);           /* or is paused */
