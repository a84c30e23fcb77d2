/* Checks that no link in a container's own file system can part a bind from its guards. */
#pragma once

#include "gateway/mounts/tracked.h"

/* Just before the engine mounts @hold's plan for the container in @inspect. */
bool targets_check(Context *context, Tracked *tracked, const Hold *hold, const Json *inspect);
/* Just after it has mounted for a copy: a running container may have moved them meanwhile. */
bool targets_confirm(Context *context, const Hold *hold, const Json *inspect);
/* Whether the container can change the way to a guarded bind: a mount point at the top cannot be
 * moved, but a directory above one can. */
bool targets_can_move(const Plan *plan);
