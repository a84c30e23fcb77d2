/* The state of this service. */
#pragma once

#include "backends/pins/pins.h"
#include "gateway/mounts/scan.h"
#include "gateway/mounts/watch.h"

/* A plan whose placeholders must stay. */
typedef struct PlanInUse {
    const Plan *plan;
    struct PlanInUse *next;
} PlanInUse;

/* The job of learning about the containers that an engine already has. */
typedef struct {
    struct Mounts *mounts;
    Engine *engine;
} Reconciliation;

typedef struct Mounts {
    Gateway *gateway;
    Arena arena; /* of these paths */
    /* In the state directory. */
    const char *hold_directories, *empty_directory, *empty_file, *ledger;
    const char *nested_directory; /* in the runtime directory */
    bool used;                    /* the project has had binds, in this run or an earlier one */

    Reconciliation reconciliations[ENGINE_KINDS];
    TaskGroup reconcilers;
    TaskLock reconciling; /* one of them at a time */
    bool reconciled[ENGINE_KINDS];

    Scanner *scanner;
    Watcher *watcher;    /* from the first hold on */
    TaskBody *on_change; /* the watcher's callback; it is given this struct */
    struct Tracked *tracked;

    TaskLock placeholder_lock;        /* their functions wait, for the keeper and for /proc */
    struct Placeholder *placeholders; /* newest first */
    PlanInUse *plans_in_use;
    unsigned placeholder_engines; /* a bit for each kind whose containers may need them */
    bool release_pending;

    Listener *nested[ENGINE_KINDS];

    Arena probed_arena;
    Strings probed; /* "IMAGE PATH" for paths that are known not to be links */
} Mounts;

/* Makes the private files that mounts refer to. */
bool mounts_prepare(Mounts *mounts, Judge *judge);
Pinning mounts_pinning(Context *context);
