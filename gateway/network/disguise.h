/* Makes the project's default network look like the engine's in replies.
 *
 * Most inspects and lists need this and nothing else, so it works on the bytes: parsing them would
 * cost several times the rest of the relay. The patterns hold unescaped quotes on both sides, so
 * they cannot match inside a string. No check depends on the result. */
#pragma once

#include "backends/engine/context.h"

Bytes network_disguise(const Context *context, Bytes reply);
/* For a container's inspect reply: also fills in the addresses that only the default network has.
 */
Bytes network_disguise_inspect(const Context *context, Bytes reply);
/* In a task: @reply with each container's network mode as a name, where the engine shows an ID. */
Bytes network_name_modes(Context *context, Bytes reply);
