/* Docker mounts a container's volumes afresh for each copy, by paths that a running container can
 * swap (see policy/flaws.c). So every container that could do that is paused while Docker mounts.
 * Docker lets the copy's own container be unpaused only once the copy is over.
 *
 * These are one copy's steps, in order: `SCOPED(freeze_end) Freeze freeze = {0};`. They run in a
 * task, and do nothing on an engine without those flaws. */
#pragma once

#include "backends/engine/context.h"

typedef struct {
    bool fresh; /* set by the caller: it has never run, so only its volumes can be swapped */
    Context *context;
    struct CopyTarget *target; /* NULL if nothing needs pausing on this engine */
    TaskLock *group_lock;      /* held while other containers are, or are about to be, paused */
    Strings others;
} Freeze;

/* Whether a copy will pause the container in @inspect. */
bool freeze_will_pause(const Context *context, const Json *inspect);
/* Keeps new requests off the containers, waits for those under way, and renews *@inspect. End the
 * request's own Admission first, and take a container's lock only afterwards. */
bool freeze_begin(Freeze *freeze, Context *context, Json **inspect, bool receiving);
bool freeze_pause(Freeze *freeze, const Json *inspect);
/* Docker has its mounts: the other containers run again. */
void freeze_mounted(Freeze *freeze);
/* Once Docker has answered, or was never asked. */
void freeze_end(Freeze *freeze);
/* Instead of freeze_end, while Docker is still sending: a task of its own does the rest. */
void freeze_end_later(Freeze *freeze);
