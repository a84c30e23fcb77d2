/* Turns the binds of a create into pins, guards and the label that records them. */
#pragma once

#include "gateway/exchange/exchange.h"

/* Adds the mounts to a container or pod create, forwards it and gives the engine's reply. */
bool create_with_binds(Exchange *exchange, Reply *reply);
