#include "backends/engine/engine.h"

#include "common/io/connect.h"
#include "common/system/log.h"

#include <errno.h>
#include <string.h>

/* Runs when an idle connection becomes readable. An engine sends nothing between requests, so it
 * has closed the connection or is broken. */
static void drop(void *data) {
    Socket **slot = data;
    socket_close(*slot);
    *slot = NULL;
}

void engine_init(Engine *engine, EngineKind sought, const EngineSetup *setup) {
    *engine = (Engine){.sought = sought, .setup = *setup};
}

void engine_deinit(Engine *engine) {
    for (size_t i = 0; i < ENGINE_POOL_MAX; i++)
        drop(&engine->pool[i]);
}

void engine_recycle(Engine *engine, Socket *socket) {
    for (size_t i = 0; i < ENGINE_POOL_MAX && !socket_input(socket).length; i++) {
        if (!engine->pool[i]) {
            engine->pool[i] = socket;
            socket_park(socket, drop, &engine->pool[i]);
            return;
        }
    }
    socket_close(socket);
}

int engine_connect(Engine *engine, bool fresh, Socket **out, bool *reused) {
    for (size_t i = 0; i < ENGINE_POOL_MAX && !fresh; i++) {
        if (engine->pool[i]) {
            *out = engine->pool[i];
            *reused = true;
            engine->pool[i] = NULL;
            socket_park(*out, NULL, NULL);
            return 0;
        }
    }
    *reused = false;
    int error = socket_connect_unix(engine->path, engine->setup.timeout, out);
    if (engine->present && (error == -ENOENT || error == -ECONNREFUSED || error == -EACCES)) {
        log_say(LOG_WARNING, "lost the engine at %s: %s", engine->path, strerror(-error));
        engine->present = false;
    }
    return error;
}
