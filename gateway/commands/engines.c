#include "gateway/commands/engines.h"

#include "backends/discovery/discovery.h"
#include "common/system/files.h"
#include "common/system/resolve.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static Json *read_json(Arena *arena, const char *path) {
    enum {
        FILE_MAX = 4 * 1024 * 1024
    };
    Bytes content;
    return file_read(arena, AT_FDCWD, path, 0, FILE_MAX, &content) == 0
               ? json_parse_reply(arena, content)
               : NULL;
}

/* Hooks inherit a DOCKER_HOST that names the gateway. One that this misses says what it is when
 * it is asked for its version. */
static bool is_gateway(const Paths *paths, const char *socket) {
    return strstr(socket, "/" RUN_DIRECTORY "/") ||
           resolve_same(socket, paths->sockets[ENGINE_DOCKER]) ||
           resolve_same(socket, paths->sockets[ENGINE_PODMAN]);
}

Strings engines_candidates(Arena *arena, const Paths *paths, EngineKind kind) {
    Surroundings surroundings = discovery_surroundings(arena, paths->home, read_json);
    Strings all = discovery_candidates(arena, &surroundings, kind), kept = {0};
    for (size_t i = 0; i < all.count; i++)
        if (!is_gateway(paths, all.items[i]))
            strings_add(arena, &kept, all.items[i]);
    return kept;
}

Strings engines_sockets(Arena *arena, const Paths *paths, const ServeOptions *options,
                        const Strings *roots, EngineKind kind) {
    Strings sockets = {0};
    if (!options->seeks[kind])
        return sockets;
    if (options->engine_sockets[kind]) {
        strings_add(arena, &sockets, options->engine_sockets[kind]);
        return sockets;
    }
    Strings candidates = engines_candidates(arena, paths, kind);
    for (size_t i = 0; i < candidates.count; i++) {
        struct stat status;
        if (stat(candidates.items[i], &status) == 0 && S_ISSOCK(status.st_mode) &&
            !resolve_holder(arena, candidates.items[i], roots))
            strings_add(arena, &sockets, candidates.items[i]);
    }
    return sockets;
}

bool engines_podman_alone(Arena *arena, const Paths *paths, const ServeOptions *options,
                          const Strings *roots) {
    Strings docker = engines_sockets(arena, paths, options, roots, ENGINE_DOCKER);
    for (size_t i = 0; i < docker.count; i++) {
        /* podman-docker and podman-mac-helper link Docker's path to Podman's socket. */
        Resolved socket = resolve_path(arena, docker.items[i]);
        if (!socket.error)
            return text_ends(socket.path, "/podman.sock") || text_ends(socket.path, "-api.sock");
    }
    return options->seeks[ENGINE_PODMAN] &&
           (!options->seeks[ENGINE_DOCKER] ||
            engines_sockets(arena, paths, options, roots, ENGINE_PODMAN).count ||
            resolve_program(arena, roots, "podman"));
}
