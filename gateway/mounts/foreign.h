/* Containers that the gateway did not make, such as `shared` ones: their binds are not pinned. */
#pragma once

#include "backends/engine/context.h"

/* The label of the container in @inspect, if it is this project's. */
const char *foreign_own_label(const Context *context, const Json *inspect);
/* Refuses to let the engine resolve a bind source that the agent could have swapped. */
bool foreign_judge_mounting(Context *context, const Json *inspect);
/* Also refuses a copy for which the engine would ignore a bind's options. */
bool foreign_judge_copy(Context *context, const Json *inspect);
