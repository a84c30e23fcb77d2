/* Which containers are paused for copies: see freeze.h. Calls that wait run in a task. */
#pragma once

#include "backends/engine/objects.h"
#include "gateway/core/gateway.h"

enum {
    FREEZER_PATIENCE_MS = 30 * 1000,
    FREEZER_EXECS_KEPT = 16
};

typedef struct Freezer Freezer;

/* A container that Docker is copying to or from. */
typedef struct CopyTarget {
    Freezer *freezer;
    Engine *engine;
    Arena arena;
    const char *id;
    Strings volumes;
    bool isolated; /* see TRAIT_ISOLATED */
    bool paused, receiving;
    struct CopyTarget *next;
} CopyTarget;

struct Freezer {
    Gateway *gateway;
    TaskLock
        group_lock; /* held while the containers that are not isolated must all stay as they are */
    TaskSignal changed;
    CopyTarget *targets;
    struct Admission *admitted;
    unsigned clock;
    unsigned joins; /* creates so far that named another container or its volume */
    /* The latest execs. Docker answers an exec's start before it has started it. */
    struct {
        char id[ID_LENGTH + 1];
        uint64_t started_by; /* a deadline */
    } execs[FREEZER_EXECS_KEPT];
    size_t exec_count;
};

/* Unpauses what an earlier run, or a failure, has left paused. */
void freezer_recover(Gateway *gateway, Engine *engine);
/* Waits until no copy has the container @id paused. */
void freezer_await_unpaused(const Context *context, const char *id);
/* Changes with every pause and unpause, and is 0 until the first. */
unsigned freezer_clock(const Gateway *gateway);
/* Whether a copy may have had @id paused since @clock. If so, it waits until that is over. */
bool freezer_interfered(Context *context, const char *id, unsigned clock);
/* Before a list: gives copies a moment to end, so that their containers show as running. */
void freezer_settle(const Gateway *gateway);

/* For freeze.c and admission.c */

/* Whether the engine has a flaw that calls for pausing containers. */
bool freezer_is_needed(const Context *context);
CopyTarget *freezer_find_target(const Freezer *freezer, const char *id);
bool freezer_is_isolated(const Freezer *freezer, const char *id);
/* Waits for `changed`. False, with a 503 that names @obstacle, once @deadline has passed. */
bool freezer_await(Context *context, uint64_t deadline, const char *obstacle);
void freezer_unpause(Freezer *freezer, Engine *engine, const Strings *ids);
void freezer_unlock_group(Freezer *freezer, TaskLock **group_lock);
