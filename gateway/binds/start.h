/* Starts, restarts and inits of one container, each inside a hold. */
#pragma once

#include "gateway/relay/exchange.h"

/* Whether the exchange's route ends so, as in "/restart". */
bool start_is_route(const Exchange *exchange, const char *ending);
/* As binds_start, without regard to what the engine would start along with it. */
bool start_container(Exchange *exchange, const Json *inspect, Reply *reply);
/* Gives a tracked container that does not run its mounts, before the engine would do so unheld. */
bool start_mount_ahead(Exchange *exchange, const char *id, bool about_to_run);
/* Kills a tracked container if it has lost a guard. */
bool start_kill_if_lost(Exchange *exchange, const char *id);
