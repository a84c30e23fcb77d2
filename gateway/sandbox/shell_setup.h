/* The shell lines that Claude Code runs, inside the sandbox, before each command of a session. */
#pragma once

#include "gateway/commands/daemon.h"

/* Adds them to @out. Returns NULL, or what the agent should know is wrong with the set-up. */
const char *shell_setup_write(Text *out, const Paths *paths, const DaemonState *daemon);
/* Where the secret and the ports are. A running daemon may have another environment than ours. */
const char *shell_setup_directory(const Paths *paths, const DaemonState *daemon);
/* Where the bridge on @port serves clients of @kind. */
const char *shell_setup_url(Arena *arena, EngineKind kind, uint16_t port);
