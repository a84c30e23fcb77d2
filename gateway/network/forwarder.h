/* Carries connections from a container network to the egress proxy on the host's loopback. */
#pragma once

#include "gateway/core/gateway.h"

#define PROXY_ADDRESS "127.0.0.1"

int forwarder_connect(const char *address, int port, Socket **out);
/* Makes the egress port answer on @address (NULL for the first of @subnet), for peers in @subnet.
 * Returns the address, or NULL if @subnet is not IPv4 or the port cannot be had. */
const char *forwarder_open(Gateway *gateway, Arena *arena, const char *subnet, const char *address);
