/* Copies to and from containers. */
#pragma once

#include "gateway/exchange/exchange.h"
#include "policy/mounts/plan.h"

/* Puts the link to @socket into a container that was just created: see nested_can_link. */
bool copy_socket_link(Exchange *exchange, const char *id, const Mount *socket);
