/* The paths that Claude Code's settings keep the agent from reading or writing. Where its file
 * tools and its sandbox read a rule differently, the wider meaning is taken. */
#pragma once

#include "gateway/agents/claude/settings_files.h"
#include "policy/mounts/denials.h"

/* False, with the file and the cause in *@problem, if a setting cannot be understood. */
bool denials_collect(Arena *arena, const Settings *settings, Denials *denials,
                     const char **problem);
