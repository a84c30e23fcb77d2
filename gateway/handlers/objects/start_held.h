/* Starts, restarts and inits of one container, each inside a hold. */
#pragma once

#include "gateway/exchange/exchange.h"

/* Forwards the start, restart or init of the container in @inspect. It does nothing about
 * containers that the engine would start along with it. */
bool start_container(Exchange *exchange, const Json *inspect, Reply *reply);
/* Gives a tracked container that does not run its mounts, inside a hold, before the engine would
 * mount without one. */
bool start_mount_ahead(Exchange *exchange, const char *id, bool about_to_run);
/* Kills a tracked container if it has lost a guard. */
bool start_kill_if_lost(Exchange *exchange, const char *id);
