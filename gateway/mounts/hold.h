/* A hold lets the engine mount one container's binds, and tells whether anything moved meanwhile.
 *
 * Each such container also binds a private file, its tripwire, which exists only while a hold is
 * armed. So a start that the gateway does not see fails, and so does one during which a watched
 * path moves, since that unlinks the file. After a start the hold lives on, to keep the
 * placeholders and to watch the guards. */
#pragma once

#include "gateway/mounts/state.h"

typedef struct Hold {
    Mounts *mounts;
    const Engine *engine;
    Arena arena;
    Plan plan;
    Watch *watch;
    const char *directory, *tripwire;
    bool armed;
    PlanInUse use;
} Hold;

#define TRIPWIRE_NAME "start-only-through-container-gateway"

/* NULL, with the verdict set, if @label is not valid or memory is short. */
Hold *hold_new(Context *context, const char *label);
/* It also removes the placeholders that are no longer needed, for which it waits. Leaves NULL. */
void hold_free(Hold **slot);

/* Makes missing sources and placeholders. */
bool hold_provide(Hold *hold, Judge *judge);
/* Judges the binds of the container in @inspect by today's files and rules, and provides the
 * placeholders. It refuses a container that lacks a guard of role @least or stronger. */
bool hold_review(Hold *hold, Context *context, const Json *inspect, Role least);
bool hold_watch(Hold *hold, Judge *judge);
/* Makes the tripwire. With a watch, it first checks that every path is as planned. */
bool hold_arm(Hold *hold, Judge *judge);
/* Removes the tripwire, and refuses if anything has moved since hold_watch. */
bool hold_confirm(Hold *hold, Judge *judge);
/* Removes the hold directories that an earlier run left armed. */
void hold_disarm_all(Mounts *mounts);
