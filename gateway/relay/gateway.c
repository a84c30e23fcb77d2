/* Ties the modules together. */
#include "gateway/archives/archives.h"
#include "gateway/archives/freezer.h"
#include "gateway/binds/binds.h"
#include "gateway/bridge/bridge.h"
#include "gateway/buildkit/buildkit.h"
#include "gateway/images/images.h"
#include "gateway/objects/objects.h"

static Gateway *gateway_of(Engine *engine) {
    return (void *)((char *)(engine - engine->sought) - offsetof(Gateway, engines));
}

static void reconcile(void *data) {
    Engine *engine = data;
    binds_await_reconciled(gateway_of(engine)->binds);
    freezer_recover(gateway_of(engine), engine);
    objects_engine_found(gateway_of(engine), engine);
}

static void on_engine_found(Engine *engine, void *data) {
    (void)data;
    if (binds_engine_found(gateway_of(engine), engine) < 0 || task_start(reconcile, engine) < 0)
        engine->present = false;
}

static void find_engine(void *engine) {
    engine_ready(engine);
}

int gateway_open(Gateway *gateway) {
    static int (*const modules[])(Gateway *) = {objects_open, archives_open, binds_open,
                                                images_open,  buildkit_open, bridge_open};
    gateway->engine_setup.found = on_engine_found;
    gateway->last_active = uv_now(task_loop());
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        gateway->doors[kind] = (Door){gateway, kind};
        engine_init(&gateway->engines[kind], kind, &gateway->engine_setup);
    }
    for (size_t i = 0; i < COUNT(modules); i++) {
        int error = modules[i](gateway);
        if (error)
            return error;
    }
    /* Containers of an earlier run need their guards watched before any client comes. */
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        if (gateway->serves[kind])
            task_start(find_engine, &gateway->engines[kind]);
    return 0;
}

void gateway_close(Gateway *gateway) {
    freezer_close(gateway);
    binds_close(gateway);
    images_close(gateway);
    objects_close(gateway);
}

void gateway_reloaded(Gateway *gateway) {
    binds_reloaded(gateway);
    bridge_reloaded(gateway);
}

bool gateway_busy(const Gateway *gateway) {
    return gateway->connections || binds_busy(gateway);
}

/* A Docker that restarts must not send its clients to another engine meanwhile. */
static bool podman_stands_in(const Gateway *gateway, EngineKind kind) {
    return kind == ENGINE_DOCKER && !gateway->engines[ENGINE_DOCKER].ever_present;
}

/* Where Podman is the only engine, a search for Docker would cost each request more than the rest.
 */
static bool search_can_wait(const Gateway *gateway, EngineKind kind) {
    enum {
        SEARCH_PAUSE_MS = 1000
    };
    const Engine *engine = &gateway->engines[kind];
    return podman_stands_in(gateway, kind) && gateway->engines[ENGINE_PODMAN].present &&
           engine->searches && uv_now(task_loop()) - engine->searched_at < SEARCH_PAUSE_MS;
}

Engine *gateway_engine(Gateway *gateway, EngineKind kind) {
    if (gateway->serves[kind] && !search_can_wait(gateway, kind) &&
        engine_ready(&gateway->engines[kind]))
        return &gateway->engines[kind];
    return podman_stands_in(gateway, kind) ? gateway_engine(gateway, ENGINE_PODMAN) : NULL;
}

const char *gateway_engine_problem(const Gateway *gateway, Arena *arena, EngineKind kind) {
    Strings problems = {0};
    for (EngineKind tried = 0; tried < ENGINE_KINDS; tried++)
        if (gateway->serves[tried] && (tried == kind || podman_stands_in(gateway, kind)))
            strings_add(arena, &problems,
                        arena_format(arena, "%s: %s", engine_kind_name(tried),
                                     gateway->engines[tried].problem));
    if (!problems.count)
        return arena_format(arena, "%s is not served; see --backend", engine_kind_name(kind));
    return arena_format(arena, "no engine is reachable (%s); start it, then try again",
                        strings_join(arena, &problems, "; "));
}
