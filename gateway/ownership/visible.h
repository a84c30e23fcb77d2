/* Takes out of the engine's replies what does not exist for clients, and puts names back where the
 * engine was given IDs. */
#pragma once

#include "backends/engine/context.h"

/* Leaves in a list only the @entries that the project may see. */
void visible_filter_list(Context *context, ObjectKind kind, Json *entries);
/* In a task: takes outside containers off the members of a @network that is not the project's. */
bool visible_filter_members(Context *context, Json *network);
/* In a task: names the containers in the `VolumesFrom` of an inspect reply. */
bool visible_name_volumes_from(Context *context, Json *container);
