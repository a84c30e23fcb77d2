#include "gateway/daemon/engines.h"

#include "backends/backends.h"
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

/* Hooks inherit a DOCKER_HOST that names the gateway. A gateway that this test misses is recognised
 * later, by a header in its reply to /version. */
static bool is_gateway(const Paths *paths, const char *socket) {
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        if (resolve_same(socket, paths->sockets[kind]))
            return true;
    return strstr(socket, "/" RUN_DIRECTORY "/");
}

Strings engines_candidates(Arena *arena, const Paths *paths, EngineKind kind) {
    Surroundings surroundings = discovery_surroundings(arena, paths->home, read_json);
    Strings all = {0}, kept = {0};
    backend_of(kind)->discover(arena, &surroundings, &all);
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

static EngineKind guess_default_engine(Arena *arena, const Paths *paths,
                                       const ServeOptions *options, const Strings *roots) {
    Strings sockets = engines_sockets(arena, paths, options, roots, DEFAULT_ENGINE);
    for (size_t i = 0; i < sockets.count; i++) {
        /* podman-docker and podman-mac-helper link Docker's path to Podman's socket. */
        Resolved socket = resolve_path(arena, sockets.items[i]);
        EngineKind kind = backends_guess_from_socket(socket.path);
        if (!socket.error)
            return kind == ENGINE_KINDS ? DEFAULT_ENGINE : kind;
    }
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        const EngineService *service = backend_of(kind)->service;
        if (kind != DEFAULT_ENGINE && options->seeks[kind] &&
            (!options->seeks[DEFAULT_ENGINE] ||
             engines_sockets(arena, paths, options, roots, kind).count ||
             (service && resolve_program(arena, roots, service->program))))
            return kind;
    }
    return DEFAULT_ENGINE;
}

bool engines_lack_buildkit(Arena *arena, const Paths *paths, const ServeOptions *options,
                           const Strings *roots) {
    return !backends_assume_newest(guess_default_engine(arena, paths, options, roots)).buildkit;
}
