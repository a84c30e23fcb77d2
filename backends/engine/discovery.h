/* What the backends need to work out where an engine may listen, on Linux and macOS. */
#pragma once

#include "common/base/json.h"
#include "common/base/lists.h"

/* NULL if the file is missing or is not JSON. */
typedef Json *DiscoveryReader(Arena *arena, const char *path);

/* Everything that discovery depends on. A variable that is not set is NULL. */
typedef struct {
    const char *home;
    const char *runtime_directory, *temporary_directory; /* XDG_RUNTIME_DIR, TMPDIR */
    const char *(*variable)(const char *name);
    bool root, macos;
    DiscoveryReader *read;
} Surroundings;

/* Those of this process. */
Surroundings discovery_surroundings(Arena *arena, const char *home, DiscoveryReader *read);
/* For a backend's `discover`. These skip a path that is NULL, relative or already listed. */
void discovery_add(Arena *arena, Strings *paths, const char *path);
void discovery_add_under(Arena *arena, Strings *paths, const char *directory, const char *name);
/* The paths in @directory, sorted, without hidden ones. */
Strings discovery_entries(Arena *arena, const char *directory);

/* Whether something listens on the unix socket @path. Never waits, and sends nothing. */
bool discovery_listening(const char *path);
