/* Points containers and builds at the user's egress proxy. */
#pragma once

#include "gateway/relay/exchange.h"

/* Gives the proxy variables to add (none without a proxy), or refuses under `--egress require`. */
bool egress_variables(Exchange *exchange, Pairs *variables);
/* Just that refusal, for before anything is made. */
bool egress_admits(Exchange *exchange);
/* At a start: makes the proxy in the container's variables reachable again. */
void egress_restore(Exchange *exchange, const Json *container);
