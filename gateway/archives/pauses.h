/* Pausing containers for a copy. Each is recorded first, as an empty file STATE/paused/ID, so that
 * a gateway that is killed leaves none paused for good. In a task. */
#pragma once

#include "gateway/core/gateway.h"

/* Pauses @ids side by side, and adds those that it paused to @paused. False if it missed any. */
bool pauses_begin(Gateway *gateway, Engine *engine, Arena *arena, const Strings *ids,
                  Strings *paused);
/* Unpauses @ids, except those that have lost a guard meanwhile. */
void pauses_end(Gateway *gateway, Engine *engine, const Strings *ids);
/* The IDs of all containers that are recorded as paused. */
Strings pauses_recorded(const Gateway *gateway, Arena *arena);
