/* The list of containers: the call that tools make most, and one that can run to megabytes. */
#pragma once

#include "gateway/exchange/exchange.h"

Handler list_containers;
