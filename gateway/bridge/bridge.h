/* The gateway's end of the bridge into the Linux sandbox. */
#pragma once

#include "gateway/gateway.h"

/* Listens on the loopback port if the project's settings name it. */
int bridge_open(Gateway *gateway);
void bridge_reloaded(Gateway *gateway);
/* In a task, after a start and before the client hears of it: returns once every connected
 * bridge mirrors the published ports. Free when none is connected. */
void bridge_mirror_ports(Gateway *gateway, Engine *engine);
