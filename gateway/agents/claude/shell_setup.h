/* The shell lines that Claude Code runs, inside the sandbox, before each command of a session. */
#pragma once

#include "gateway/agents/base/view.h"

/* Adds them to the file that Claude Code names for that. Returns NULL, or what the agent should
 * know is wrong with the set-up. */
const char *shell_setup_write(Arena *arena, const GatewayView *gateway);
/* Where the bridge on @port serves clients of @kind. */
const char *shell_setup_url(Arena *arena, EngineKind kind, uint16_t port);
