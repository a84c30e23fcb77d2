#include "backends/backends.h"
#include "gateway/daemon/engines.h"
#include "gateway/daemon/server.h"
#include "gateway/state/keeper.h"

#include <errno.h>
#include <string.h>

/* Whether the engine's service listens on the gateway's private socket, after starting it if need
 * be. */
static bool start_service(Server *server, EngineKind kind) {
    enum {
        START_WAIT = 20000, /* milliseconds */
        RETRY_AFTER = 3000,
        POLL = 10
    };
    const EngineService *service = backend_of(kind)->service;
    Keeper *keeper = server->gateway.keeper;
    if (server->stopping || uv_now(task_loop()) < server->next_service_start[kind])
        return false;
    int error = keeper_start_service(keeper, kind);
    if (error == -ENOENT)
        return false;
    for (int waited = 0; !error && waited < START_WAIT && keeper_service_runs(keeper, kind);
         waited += POLL) {
        if (discovery_listening(server->service_sockets[kind]))
            return true;
        task_sleep(POLL);
    }
    if (error)
        log_say(LOG_ERROR, "cannot run %s: %s; restart the gateway", service->program,
                strerror(-error));
    else
        log_say(LOG_ERROR, "`%s %s` did not start; see %s/%s.log", service->program,
                service->command, server->paths.state_directory, engine_kind_name(kind));
    server->next_service_start[kind] = uv_now(task_loop()) + RETRY_AFTER;
    return false;
}

void server_locate(EngineKind kind, Arena *arena, Strings *paths, void *data) {
    Server *server = data;
    const ServeOptions *options = &server->first_options;
    *paths = engines_sockets(arena, &server->paths, options, &server->roots, kind);
    if (!backend_of(kind)->service || !options->seeks[kind] || options->engine_sockets[kind] ||
        discovery_surroundings(arena, server->paths.home, NULL).macos)
        return;
    for (size_t i = 0; i < paths->count; i++)
        if (discovery_listening(paths->items[i]))
            return;
    if (start_service(server, kind))
        strings_add(arena, paths, server->service_sockets[kind]);
}
