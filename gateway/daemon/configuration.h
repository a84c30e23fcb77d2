/* Loads the policy that `serve` runs with, and refuses what would be unsafe to serve. */
#pragma once

#include "gateway/daemon/options.h"
#include "gateway/state/paths.h"

/* Reads the policy, resolves its roots and refuses what would be unsafe to serve. Gives a
 * reference in *@out, and adds to @warnings. Returns NULL or the problem. */
const char *configuration_load(Arena *arena, const Paths *paths, const ServeOptions *options,
                               Policy **out, Strings *warnings);
/* The project and the writable extra roots: all that the agent can change. */
Strings configuration_writable_roots(Arena *arena, const Paths *paths, const Policy *policy);
/* Whether the agent could change the absolute @path, or where it leads. */
bool configuration_exposes(Arena *arena, const Paths *paths, const Policy *policy,
                           const char *path);
