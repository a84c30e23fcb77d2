/* Where engines listen, on Linux and macOS. */
#pragma once

#include "policy/judge.h"

/* NULL if the file is missing or is not JSON. */
typedef Json *DiscoveryReader(Arena *arena, const char *path);

/* All that discovery goes by. A variable that is not set is NULL. */
typedef struct {
    const char *home;
    const char *runtime_directory, *temporary_directory; /* XDG_RUNTIME_DIR, TMPDIR */
    const char *docker_host, *docker_context, *docker_config, *container_host;
    bool root, macos;
    DiscoveryReader *read;
} Surroundings;

/* Those of this process. */
Surroundings discovery_surroundings(Arena *arena, const char *home, DiscoveryReader *read);
/* The absolute paths where an engine of @kind may listen, best first. They need not exist. */
Strings discovery_candidates(Arena *arena, const Surroundings *surroundings, EngineKind kind);
/* Whether something listens on the unix socket @path. Never waits, and sends nothing. */
bool discovery_listening(const char *path);
