/* Which sockets a project's gateway tries for an engine. */
#pragma once

#include "gateway/daemon/options.h"
#include "gateway/state/paths.h"

/* Where discovery looks, less the sockets of gateways. Connects to nothing and starts nothing. */
Strings engines_candidates(Arena *arena, const Paths *paths, EngineKind kind);
/* Of those, the ones that exist and that none of @roots holds; or the one that a flag names. */
Strings engines_sockets(Arena *arena, const Paths *paths, const ServeOptions *options,
                        const Strings *roots, EngineKind kind);
/* Whether docker.sock will lead to an engine without BuildKit, as far as the file system tells. */
bool engines_lack_buildkit(Arena *arena, const Paths *paths, const ServeOptions *options,
                           const Strings *roots);
