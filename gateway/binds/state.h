/* What the files of this folder share. */
#pragma once

#include "backends/pins/pins.h"
#include "common/io/listener.h"
#include "gateway/binds/scan.h"
#include "gateway/binds/watch.h"
#include "gateway/relay/exchange.h"

typedef struct {
    struct Binds *binds;
    Engine *engine;
} Reconciliation;

typedef struct Binds {
    Gateway *gateway;
    Arena arena;
    const char *hold_directories, *empty_directory, *empty_file,
        *ledger;                  /* in the state directory */
    const char *nested_directory; /* in the runtime directory */
    bool used;                    /* by this project, in this run or an earlier one */
    Reconciliation reconciliations[ENGINE_KINDS];
    TaskGroup reconcilers;
    TaskLock reconciling; /* they take turns */
    bool reconciled[ENGINE_KINDS];
    Scanner *scanner;
    Watcher *watcher; /* from the first hold on */
    struct Hold *holds;
    struct Tracked *tracked;
    struct Placeholder *placeholders; /* newest first */
    unsigned placeholder_engines;     /* a bit for each kind whose containers may need them */
    TaskLock placeholder_lock;        /* their functions wait, for the keeper and for /proc */
    bool release_pending;
    Listener *nested[ENGINE_KINDS];
    Arena probed_arena;
    Strings probed; /* "IMAGE PATH" for paths known not to be links */
} Binds;

/* Makes the private files that mounts refer to. */
bool binds_prepare(Binds *binds, Judge *judge);

Pinning binds_pinning(Exchange *exchange);
