/* A build's stream of messages, on its way to the client. */
#pragma once

#include "gateway/exchange/exchange.h"
#include "policy/builds/build_query.h"

/* Streams the rest of @reply. If the build succeeds, names its image before the client sees the
 * end. */
bool build_output_relay(Exchange *exchange, const Reply *reply, const BuildQuery *query,
                        const Strings *bases);
