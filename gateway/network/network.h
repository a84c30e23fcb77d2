/* gateway/network: the project's own network, and the way out to the user's egress proxy. It uses
 * gateway/ownership, and owns that network and the forwarders' listeners.
 *
 * The engine's default bridge would be shared by all projects, so the project's network takes its
 * place. It is made when it is first needed, and removed once it has been unused for a while. */
#pragma once

#include "backends/engine/objects.h"
#include "gateway/core/gateway.h"

int network_open(Gateway *gateway);
/* These run in a task. */

/* Removes the network from now on whenever it is unused. */
void network_start_sweeping(Gateway *gateway, const Engine *engine);
void network_remove_unused(Gateway *gateway);
/* Makes the project's network if it is missing. */
bool network_ensure_default(Context *context, Object *network);
/* As ownership_inspect. A name for the engine's default network gives the project's. */
bool network_resolve(Context *context, const char *name, Object *network);
