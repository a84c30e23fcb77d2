/* Settings that let the agent go round the gateway. No I/O. */
#pragma once

#include "gateway/agents/claude/settings_files.h"
#include "policy/mounts/denials.h"

/* One sentence for each, naming its file. @engine_sockets are those that exist on the machine;
 * @own_sockets are the gateway's. */
Strings lint_settings(Arena *arena, const Settings *settings, const Denials *denials,
                      const Strings *engine_sockets, const Strings *own_sockets);
