/* Points containers and builds at the user's egress proxy. In a task. */
#pragma once

#include "backends/engine/context.h"

/* Gives the proxy variables to add (none without a proxy), or refuses under `--egress require`. */
bool egress_for_build(Context *context, Pairs *variables);
/* The same for a container whose first network is @network, an inspect reply or NULL. */
bool egress_for_container(Context *context, const Json *network, Pairs *variables);
/* Only the check for `--egress require`, for use before anything is made. */
bool egress_admits(Context *context);
/* At a start: makes the proxy in the container's variables reachable again. */
void egress_restore(Context *context, const Json *container);
