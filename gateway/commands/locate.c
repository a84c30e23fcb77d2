#include "backends/discovery/discovery.h"
#include "gateway/commands/engines.h"
#include "gateway/commands/server.h"
#include "gateway/state/keeper.h"

#include <errno.h>
#include <string.h>

/* Whether the gateway's own Podman service listens, after starting it if need be. */
static bool start_podman(Server *server) {
    enum {
        START_WAIT = 20000, /* milliseconds */
        RETRY_AFTER = 3000,
        POLL = 10
    };
    Keeper *keeper = server->gateway.keeper;
    if (server->stopping || uv_now(task_loop()) < server->next_podman_start)
        return false;
    int error = keeper_start_podman(keeper);
    if (error == -ENOENT)
        return false;
    for (int waited = 0; !error && waited < START_WAIT && keeper_podman_runs(keeper);
         waited += POLL) {
        if (discovery_listening(server->podman_socket))
            return true;
        task_sleep(POLL);
    }
    if (error)
        log_say(LOG_ERROR, "cannot run podman: %s; restart the gateway", strerror(-error));
    else
        log_say(LOG_ERROR, "`podman system service` did not start; see %s/" PODMAN_LOG,
                server->paths.state_directory);
    server->next_podman_start = uv_now(task_loop()) + RETRY_AFTER;
    return false;
}

void server_locate(EngineKind kind, Arena *arena, Strings *paths, void *data) {
    Server *server = data;
    const ServeOptions *options = &server->first_options;
    *paths = engines_sockets(arena, &server->paths, options, &server->roots, kind);
    if (kind != ENGINE_PODMAN || !options->seeks[kind] || options->engine_sockets[kind] ||
        discovery_surroundings(arena, server->paths.home, NULL).macos)
        return;
    for (size_t i = 0; i < paths->count; i++)
        if (discovery_listening(paths->items[i]))
            return;
    if (start_podman(server))
        strings_add(arena, paths, server->podman_socket);
}
