/* Docker mounts a container's volumes afresh for each copy, by paths that a running container can
 * swap (see policy/flaws.c). So every container that could do that is paused while Docker mounts.
 * Docker lets the copy's own container be unpaused only once the copy is over.
 *
 * These are one copy's steps, in order: `SCOPED(freeze_end) Freeze freeze = {0};`. They run in a
 * task, and do nothing on an engine without those flaws. */
#pragma once

#include "gateway/relay/exchange.h"

typedef struct {
    bool fresh; /* set by the caller: it has never run, so only its volumes can be swapped */
    Exchange *exchange;
    struct Target *target; /* NULL if nothing needs pausing on this engine */
    TaskLock *turn;        /* while other containers are, or are about to be, paused */
    Strings others;
} Freeze;

/* Whether a copy will pause the container in @inspect. */
bool freeze_will_pause(const Exchange *exchange, const Json *inspect);
/* Keeps new requests off the containers, waits for those under way, and renews *@inspect. Call it
 * before taking a container's lock. */
bool freeze_begin(Freeze *freeze, Exchange *exchange, Json **inspect, bool receiving);
bool freeze_pause(Freeze *freeze, const Json *inspect);
/* Docker has its mounts: the other containers run again. */
void freeze_mounted(Freeze *freeze);
/* Once Docker has answered, or was never asked. */
void freeze_end(Freeze *freeze);
/* In its place, while Docker is still sending: a task of its own does the rest. */
void freeze_end_later(Freeze *freeze);
