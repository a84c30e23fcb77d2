/* Stop, kill and unpause. A container that has lost a guard is paused and must not run again. But a
 * stop or a kill would let it run on, if only until the stop times out. */
#pragma once

#include "gateway/exchange/exchange.h"

/* Before a stop, kill or restart: sees that such a container, or member of a pod, ends at once. */
bool stop_without_unpausing(Exchange *exchange);
