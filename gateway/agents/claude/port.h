/* The loopback port of a project's bridge, as Claude Code's settings choose and allow it. */
#pragma once

#include "gateway/agents/claude/settings_files.h"

#define PORT_VARIABLE "CONTAINER_GATEWAY_PORT"

/* The port in the settings' `env`, else one that follows from the project's root. 0, with the cause
 * in *@problem, for a bad value. */
uint16_t port_of_project(Arena *arena, const Settings *settings, const char **problem);
/* Whether `sandbox.network.allowedDomains` has it. */
bool port_is_allowed(Arena *arena, const Settings *settings, uint16_t port);
