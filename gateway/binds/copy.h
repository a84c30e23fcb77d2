/* Copies to and from containers. */
#pragma once

#include "gateway/relay/exchange.h"
#include "policy/mounts/plan.h"

/* The archive that holds the link at @socket's target; empty if that is too long. */
Bytes copy_link_archive(Arena *arena, const Mount *socket);
/* Puts that link into a container that was just created. */
bool copy_plant_link(Exchange *exchange, const char *id, const Mount *socket);
