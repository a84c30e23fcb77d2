/* A plan as the value of LABEL_BINDS, and replies that show the binds as they were asked. */
#pragma once

#include "policy/mounts/plan.h"

const char *label_encode(Arena *arena, const Plan *plan);
/* False for a label that this release cannot have written. */
bool label_decode(Arena *arena, const char *label, Plan *plan);
/* The label of a container's or pod's inspect reply or list entry; NULL if absent or empty. */
const char *label_of(const Json *object);

/* Rewrites an inspect reply or list entry that has the label, and takes the label out.
 * @mounts_in_binds: the engine lists every bind in HostConfig.Binds, as Podman does. */
void label_show_as_asked(Arena *arena, Json *container, bool mounts_in_binds);
