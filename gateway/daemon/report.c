#include "backends/search.h"
#include "gateway/core/audit.h"
#include "gateway/daemon/engines.h"
#include "gateway/daemon/server.h"
#include "gateway/state/lock.h"

#include <string.h>
#include <unistd.h>

enum {
    RECORD_VERSION = 1
};

void server_announce(Server *server, LogLevel level, const char *format, ...) {
    SCOPED(arena_deinit) Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *detail = arena_vformat(&arena, format, arguments);
    va_end(arguments);
    log_say(level, "%s", detail);
    audit_record(server->gateway.audit, &(AuditEntry){.event = AUDIT_GATEWAY, .detail = detail});
}

static Json *describe_engine(Arena *arena, const Server *server, EngineKind kind) {
    const Engine *engine = &server->gateway.engines[kind];
    Json *facts = json_new(arena, JSON_OBJECT);
    json_set(facts, "present", json_new_bool(arena, server->answering[kind]));
    if (!server->answering[kind]) {
        const char *problem = engine->present ? "it does not answer" : engine->problem;
        json_set_string(arena, facts, "problem", *problem ? problem : "not tried yet");
        return facts;
    }
    json_set_string(arena, facts, "kind", engine_kind_name(engine->traits.kind));
    json_set_string(arena, facts, "version", engine->traits.version_text);
    json_set_string(arena, facts, "api_version", engine->traits.api_version_text);
    json_set(facts, "rootless", json_new_bool(arena, engine->traits.rootless));
    json_set_string(arena, facts, "socket", engine->path);
    return facts;
}

/* About the engine behind docker.sock. */
static bool lacks_buildkit(Arena *arena, const Server *server) {
    const Engine *engines = server->gateway.engines;
    if (server->answering[DEFAULT_ENGINE])
        return !engines[DEFAULT_ENGINE].traits.buildkit;
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        if (server->answering[kind])
            return !engines[kind].traits.buildkit;
    return engines_lack_buildkit(arena, &server->paths, &server->first_options, &server->roots);
}

void server_publish(Server *server) {
    if (server->stopping)
        return;
    SCOPED(arena_deinit) Arena scratch = {0};
    Arena *arena = &scratch;
    Json *record = json_new(arena, JSON_OBJECT);
    json_set(record, "v", json_new_integer(arena, RECORD_VERSION));
    json_set(record, "pid", json_new_integer(arena, getpid()));
    json_set_string(arena, record, "version", GATEWAY_VERSION);
    json_set_string(arena, record, "started_by", starter_names[server->starter]);
    json_set_string(arena, record, "runtime_directory", server->paths.runtime_directory);
    Json *sockets = json_ensure(arena, record, "sockets", JSON_OBJECT);
    Json *engines = json_ensure(arena, record, "engines", JSON_OBJECT);
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        json_set_string(arena, sockets, engine_kind_name(kind), server->paths.sockets[kind]);
        if (server->gateway.engines[kind].enabled)
            json_set(engines, engine_kind_name(kind), describe_engine(arena, server, kind));
    }
    json_set(record, "podman_alone", json_new_bool(arena, lacks_buildkit(arena, server)));
    json_set(record, "listening", json_new_bool(arena, run_directory_intact(&server->run)));
    json_set(record, "confined", json_new_bool(arena, server->confined));
    json_set(record, "connections", json_new_integer(arena, (int64_t)server->gateway.connections));
    json_set(record, "audit_lost",
             json_new_integer(arena, (int64_t)audit_lost(server->gateway.audit)));
    json_set(record, "flags", serve_flags_encode(arena, &server->options.flags));
    json_set(record, "probes", json_new_integer(arena, server->probes));
    json_set(record, "reload", json_clone(arena, server->answer));
    int error = lock_publish(arena, server->lock, record);
    if (error)
        log_say(LOG_ERROR, "cannot write in %s: %s; `status` and reloading will not work",
                server->paths.state_directory, strerror(-error));
}

static bool answers(Engine *engine) {
    SCOPED(arena_deinit) Arena arena = {0};
    return engine_ready(engine) && engine_ask(engine, &arena, "GET", "/_ping", NULL, NULL) == 200;
}

static void probe(void *data) {
    Server *server = data;
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        server->answering[kind] =
            server->gateway.engines[kind].enabled && answers(&server->gateway.engines[kind]);
        server_publish(server); /* now, since the next engine may hang */
    }
    server->probing = false;
    server->probes++;
    server_publish(server);
}

void server_probe(Server *server) {
    if (server->probing)
        return;
    server->probing = true;
    if (task_start(probe, server) < 0)
        server->probing = false;
}
