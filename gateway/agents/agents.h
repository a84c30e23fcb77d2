/* gateway/agents: reads each coding agent's settings, proposes settings, and answers its hooks. It
 * uses the services, and keeps no state: settings are read afresh into the caller's arena.
 *
 * A further agent is one row in agents.c: an Agent, like the one in claude/. */
#pragma once

#include "gateway/agents/base/agent.h"

/* Ends with NULL. The first is the default. */
extern const Agent *const agents[];

/* A DenialsReader. What any agent denies counts. */
const char *agents_read_denials(Arena *arena, const char *home, const char *root,
                                Denials **denials);
/* The bridge's port, if an agent's settings allow one; else 0. Problems are logged. */
uint16_t agents_bridge_port(const char *home, const char *root);
/* Whether this process runs in an agent's sandbox. */
bool agents_in_sandbox(void);
/* The agent whose hook gave @input, or NULL. */
const Agent *agents_read_hook(const Json *input, HookEvent *event);
/* The agent whose settings folder holds the file @path; else, or for NULL, the default. */
const Agent *agents_for_settings(Arena *arena, const char *path);
