/* gateway/bridge: carries the API and published ports into the Linux sandbox. It uses
 * gateway/ownership.
 *
 * This header is the gateway's end, which owns the loopback port and a Link for each sandbox.
 * inside.h is the other end, which runs in the sandbox as `container-gateway bridge`. */
#pragma once

#include "gateway/core/gateway.h"

/* Listens on the loopback @port from now on; with 0, on none. A failure is logged. */
void bridge_configure(Gateway *gateway, uint16_t port);
/* In a task, after a start and before the client hears of it: returns once every connected
 * bridge mirrors the published ports. Free when none is connected. */
void bridge_mirror_ports(Gateway *gateway, Engine *engine);
