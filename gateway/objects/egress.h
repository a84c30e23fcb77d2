/* Points containers and builds at the user's egress proxy. */
#pragma once

#include "gateway/relay/exchange.h"

/* Gives the proxy variables to add (none without a proxy), or refuses under `--egress require`. */
bool egress_variables(Exchange *exchange, Pairs *variables);
