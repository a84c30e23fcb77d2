/* The project's own network, which takes the place of the default bridge that all would share. */
#include "gateway/objects/objects.h"
#include "policy/fields/rules.h"

/* Making a network takes far longer than starting a container, so it stays between runs. */
enum {
    UNUSED_MS = 60 * 1000
};

bool network_is_default_name(const Exchange *exchange, const char *name) {
    return body_is_default_network(&exchange->judge, name) ||
           text_equals(name, exchange->judge.project->network);
}

static bool create(Exchange *exchange) {
    Arena *arena = exchange->arena;
    bool podman = exchange->engine->traits.kind == ENGINE_PODMAN;
    Json *body = json_new(arena, JSON_OBJECT), *answer = NULL;
    json_set_string(arena, body, "Name", exchange->judge.project->network);
    json_set_string(arena, body, "Driver", "bridge");
    json_set(body, "Labels", ownership_labels(arena, exchange->judge.project, NULL));
    if (podman)
        json_set_string(arena, json_ensure(arena, body, "Options", JSON_OBJECT), "isolate", "true");
    else
        json_set(body, "CheckDuplicate", json_new_bool(arena, true));
    int status = exchange_ask(
        exchange, "POST", podman ? "/libpod/networks/create" : "/networks/create", body, &answer);
    return status == 200 || status == 201 || exchange_complain(exchange, status, answer);
}

bool network_ensure_default(Exchange *exchange, Object *object) {
    Objects *objects = exchange->gateway->objects;
    const char *name = exchange->judge.project->network;
    SCOPED(task_unlock) TaskLock *held = task_lock(&objects->network_lock);
    objects->network_needed_at = uv_now(task_loop());
    network_start_sweeping(exchange->gateway, exchange->engine);
    Standing standing = ownership_look_up(exchange, OBJECT_NETWORK, name, object);
    if (standing == STANDING_MISSING && create(exchange))
        standing = ownership_look_up(exchange, OBJECT_NETWORK, name, object);
    object->shared = true; /* like the engine's own, it is not the client's to remove */
    return standing == STANDING_OWN || ownership_name_taken(exchange, OBJECT_NETWORK, name);
}

const char *ownership_default_network(Exchange *exchange) {
    Object network;
    return network_ensure_default(exchange, &network) ? network.id : NULL;
}

/* True once it is gone. Docker would remove it from under a stopped container. */
static bool remove_if_unused(Gateway *gateway, Engine *engine) {
    SCOPED(arena_deinit) Arena arena = {0};
    Exchange exchange = {
        .gateway = gateway,
        .engine = engine,
        .arena = &arena,
        .judge = {&arena, policy_ref(gateway->policy), &gateway->project, &engine->traits}};
    Object network;
    Json *containers = NULL;
    const char *name = gateway->project.network;
    Standing standing = ownership_look_up(&exchange, OBJECT_NETWORK, name, &network);
    bool unused =
        standing == STANDING_OWN && objects_list_own_containers(&exchange, "&all=1", &containers);
    JSON_EACH(container, containers)
        unused &= !JSON_AT(container, "NetworkSettings", "Networks", name);
    const char *path = object_path(&exchange, OBJECT_NETWORK,
                                   object_removal_name(&exchange, OBJECT_NETWORK, network.inspect));
    int status = unused ? exchange_ask(&exchange, "DELETE", path, NULL, NULL) : 0;
    policy_unref((Policy *)exchange.judge.policy);
    return status == 200 || status == 204 ||
           (standing != STANDING_OWN && standing != STANDING_UNKNOWN);
}

void network_remove_unused(Gateway *gateway) {
    Objects *objects = gateway->objects;
    SCOPED(task_unlock) TaskLock *held = task_lock(&objects->network_lock);
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        if (objects->network_may_exist[kind] && gateway->engines[kind].present)
            objects->network_may_exist[kind] = !remove_if_unused(gateway, &gateway->engines[kind]);
}

static void sweep(void *data) {
    Gateway *gateway = data;
    Objects *objects = gateway->objects;
    while (objects->network_may_exist[ENGINE_DOCKER] || objects->network_may_exist[ENGINE_PODMAN]) {
        task_sleep(UNUSED_MS);
        /* A build may be between two steps for as long as its connection is open. */
        if (!gateway->connections && uv_now(task_loop()) - objects->network_needed_at >= UNUSED_MS)
            network_remove_unused(gateway);
    }
    objects->sweeping = false;
}

void network_start_sweeping(Gateway *gateway, const Engine *engine) {
    gateway->objects->network_may_exist[engine->sought] = true;
    if (!gateway->objects->sweeping)
        gateway->objects->sweeping = task_start(sweep, gateway) == 0;
}
