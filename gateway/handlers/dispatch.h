/* gateway/handlers: the order of steps for each kind of request. It uses gateway/exchange and the
 * services, and keeps no state of its own: what a handler needs lives on its task's stack.
 *
 * Every request takes these steps, in this order, and the first that fails ends it:
 *
 *   route     finds the row of the route tables
 *   decode    reads a JSON body
 *   judge     the query and the body; for some actions also with facts from the engine and the host
 *   resolve   turns each name into the full ID of an object that the project may use
 *   admit     waits for copies that have the container paused
 *   handle    does the work, and answers
 *
 * Only the last step answers the client, or changes a container. */
#pragma once

#include "gateway/exchange/exchange.h"

/* An Endpoint's `dispatch`. */
bool dispatch(Exchange *exchange, const HttpHead *head);
