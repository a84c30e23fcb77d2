/* What freeze.c and freezer.c share. */
#pragma once

#include "gateway/archives/freezer.h"
#include "gateway/objects/known.h"

enum {
    FREEZER_PATIENCE_MS = 30 * 1000,
    FREEZER_EXECS_KEPT = 16
};

/* A container that Docker is copying to or from. */
typedef struct Target {
    Freezer *freezer;
    Engine *engine;
    Arena arena;
    const char *id;
    Strings volumes;
    bool solitary, paused, receiving;
    struct Target *next;
} Target;

/* A request under way that could let a container run, or that a pause would fail. */
typedef struct Waker {
    enum {
        WAKER_CONTAINER,
        WAKER_EXEC,  /* in a container that is not known */
        WAKER_CREATE /* it fills empty volumes from its image */
    } kind;
    const char *id;
    struct Waker *next;
} Waker;

struct Freezer {
    Gateway *gateway;
    TaskLock turn; /* held while all containers that are not solitary must stay as they are */
    TaskSignal changed;
    Target *targets;
    Waker *wakers;
    unsigned clock;
    unsigned joins; /* creates so far that named another container or its volume */
    /* Docker answers an exec's start before it has started it. */
    struct {
        char id[ID_LENGTH + 1];
        uint64_t started_by;
    } execs[FREEZER_EXECS_KEPT];
    size_t exec_count;
};

Freezer *freezer_of(const Exchange *exchange);
bool freezer_is_needed(const Exchange *exchange);
Target *freezer_find_target(const Freezer *freezer, const char *id);
bool freezer_is_solitary(const Freezer *freezer, const char *id);
/* Waits for `changed`. False, with a 503 that names @obstacle, once @deadline has passed. */
bool freezer_await(Exchange *exchange, uint64_t deadline, const char *obstacle);
void freezer_unpause(Freezer *freezer, Engine *engine, const Strings *ids);
void freezer_end_turn(Freezer *freezer, TaskLock **turn);
