#include "backends/backends.h"

#include "common/base/path.h"

#include <stdio.h>

extern const Backend docker_backend, podman_backend;

static const Backend *const backends[ENGINE_KINDS] = {
    [ENGINE_DOCKER] = &docker_backend,
    [ENGINE_PODMAN] = &podman_backend,
};

const Backend *backend_of(EngineKind kind) {
    return backends[kind];
}

static void spell_versions(Arena *arena, EngineTraits *traits, const char *version) {
    (void)snprintf(traits->version_text, sizeof traits->version_text, "%s",
                   text_printable(arena, version));
    (void)snprintf(traits->api_version_text, sizeof traits->api_version_text, "%s",
                   version_spell(arena, traits->api_version, false));
}

bool backends_read_version(Arena *arena, const Json *version, EngineTraits *traits) {
    const char *text = json_text(json_get(version, "Version"));
    *traits =
        (EngineTraits){.kind = DEFAULT_ENGINE,
                       .version = version_parse(text),
                       .api_version = version_parse(json_text(json_get(version, "ApiVersion")))};
    if (!text || !traits->api_version)
        return false;
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        if (kind != DEFAULT_ENGINE && backends[kind]->recognise(version))
            traits->kind = kind;
    spell_versions(arena, traits, text);
    return true;
}

EngineTraits backends_assume(EngineKind kind, int version, int api_version) {
    SCOPED(arena_deinit) Arena arena = {0};
    EngineTraits traits = {.kind = kind, .version = version, .api_version = api_version};
    spell_versions(&arena, &traits, version_spell(&arena, version, true));
    backends[kind]->describe(&traits, NULL);
    return traits;
}

EngineTraits backends_assume_newest(EngineKind kind) {
    return backends_assume(kind, backends[kind]->newest_version,
                           backends[kind]->newest_api_version);
}

EngineKind backends_guess_from_socket(const char *path) {
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        const Backend *backend = backends[kind];
        if (text_equals(path_name(path), backend->socket_name) ||
            (backend->other_socket_end && text_ends(path, backend->other_socket_end)))
            return kind;
    }
    return ENGINE_KINDS;
}
