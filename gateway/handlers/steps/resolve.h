/* gateway/handlers/steps: steps that several handlers take. It uses gateway/exchange and the
 * services, and leaves its results in the Exchange.
 *
 * The resolve step checks that the project may use what a request names, and puts full IDs in the
 * names' places. It never answers the client. The one thing that it makes is the project's default
 * network, which must exist whenever it is named, as the engine's own would. */
#pragma once

#include "gateway/exchange/exchange.h"

/* The route's name, if it has one. Sets exchange->object. */
bool resolve_route(Exchange *exchange);
/* What the body names. Sets exchange->network, and marks the implicit volumes that are missing. */
bool resolve_references(Exchange *exchange);
/* For a handler that has a further name in its query. */
bool resolve_name(Context *context, ObjectKind kind, const char *name, Object *object);
