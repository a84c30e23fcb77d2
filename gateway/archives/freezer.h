/* What the pauses of freeze.h mean for other requests: none may let a container run while Docker
 * mounts, and none should fail, or report a pause, because of one. In a task. */
#pragma once

#include "gateway/relay/exchange.h"

typedef struct Freezer Freezer;

Freezer *freezer_new(Gateway *gateway);
/* Unpauses what an earlier run, or a failure, has left paused. */
void freezer_recover(Gateway *gateway, Engine *engine);
void freezer_close(Gateway *gateway);

/* Waits until no copy has the container @id paused. A request that @wakes it, or that fails on a
 * paused one, then makes copies wait until freezer_release. */
void freezer_admit(Exchange *exchange, const char *id, bool wakes);
/* For a route that names a container or an exec, once that is resolved. */
bool freezer_admit_route(Exchange *exchange);
/* For a container create whose references are resolved. */
bool freezer_admit_create(Exchange *exchange);
/* After it: @id is the new container, and known. */
void freezer_note_created(Exchange *exchange, const char *id);
void freezer_release(Exchange *exchange);

/* Changes with every pause and unpause, and is 0 until the first. */
unsigned freezer_clock(const Gateway *gateway);
/* Whether a copy may have had @id paused since @clock. If so, waits until that is over. */
bool freezer_interfered(Exchange *exchange, const char *id, unsigned clock);
/* Before a list: gives copies a moment to end, so that their containers show as running. */
void freezer_settle(const Gateway *gateway);
