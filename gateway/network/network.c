#include "gateway/network/network.h"

#include "backends/engine/backend.h"
#include "gateway/network/state.h"
#include "gateway/ownership/ownership.h"

#include <errno.h>
#include <stdlib.h>

/* Making a network takes far longer than starting a container, so the network is kept between
 * runs. */
enum {
    UNUSED_MS = 60 * 1000
};

int network_open(Gateway *gateway) {
    gateway->network = calloc(1, sizeof *gateway->network);
    return gateway->network ? 0 : -ENOMEM;
}

static bool create(Context *context) {
    Arena *arena = context->arena;
    Json *body = json_new(arena, JSON_OBJECT), *answer = NULL;
    json_set_string(arena, body, "Name", context->judge.project->network);
    json_set_string(arena, body, "Driver", "bridge");
    json_set(body, "Labels", ownership_labels(arena, context->judge.project, NULL));
    context->engine->backend->finish_default_network(arena, body);
    int status =
        context_ask(context, "POST", native_path(context, "/networks/create"), body, &answer);
    return status == 200 || status == 201 || context_complain(context, status, answer);
}

bool network_ensure_default(Context *context, Object *network) {
    const char *name = context->judge.project->network;
    SCOPED(task_unlock) TaskLock *held = task_lock(&context->gateway->network->lock);
    context->gateway->network->needed_at = uv_now(task_loop());
    network_start_sweeping(context->gateway, context->engine);
    Ownership ownership = ownership_look_up(context, OBJECT_NETWORK, name, network);
    if (ownership == OWNERSHIP_MISSING && create(context))
        ownership = ownership_look_up(context, OBJECT_NETWORK, name, network);
    network->shared = true; /* like the engine's own, it is not the client's to remove */
    return ownership == OWNERSHIP_OWN || ownership_name_taken(context, OBJECT_NETWORK, name);
}

bool network_resolve(Context *context, const char *name, Object *network) {
    if (ownership_is_default_network(context, name))
        return network_ensure_default(context, network);
    return ownership_inspect(context, OBJECT_NETWORK, name, network) &&
           (!ownership_is_default_network(context, object_name(network->inspect)) ||
            network_ensure_default(context, network));
}

/* True once it is gone. Stopped containers count as users, although Docker would ignore them. */
static bool remove_if_unused(Context *context) {
    Object network;
    Json *containers = NULL;
    const char *name = context->judge.project->network;
    Ownership ownership = ownership_look_up(context, OBJECT_NETWORK, name, &network);
    if (ownership != OWNERSHIP_OWN)
        return ownership != OWNERSHIP_UNKNOWN;
    if (!ownership_list_containers(context, true, &containers))
        return false;
    JSON_EACH(container, containers)
        if (JSON_AT(container, "NetworkSettings", "Networks", name))
            return false;
    const char *path = object_path(context, OBJECT_NETWORK,
                                   object_removal_name(context, OBJECT_NETWORK, network.inspect));
    int status = context_ask(context, "DELETE", path, NULL, NULL);
    return status == 200 || status == 204;
}

void network_remove_unused(Gateway *gateway) {
    Network *state = gateway->network;
    SCOPED(task_unlock) TaskLock *held = task_lock(&state->lock);
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        if (!state->may_exist[kind] || !gateway->engines[kind].present)
            continue;
        SCOPED(arena_deinit) Arena arena = {0};
        SCOPED(context_close)
        Context context = context_open(gateway, &gateway->engines[kind], &arena);
        state->may_exist[kind] = !remove_if_unused(&context);
    }
}

static bool may_exist_anywhere(const Network *state) {
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        if (state->may_exist[kind])
            return true;
    return false;
}

static void sweep(void *data) {
    Gateway *gateway = data;
    while (may_exist_anywhere(gateway->network)) {
        task_sleep(UNUSED_MS);
        /* A build may be between two steps for as long as its connection is open. */
        if (!gateway->connections && uv_now(task_loop()) - gateway->network->needed_at >= UNUSED_MS)
            network_remove_unused(gateway);
    }
    gateway->network->sweeping = false;
}

void network_start_sweeping(Gateway *gateway, const Engine *engine) {
    gateway->network->may_exist[engine->sought] = true;
    if (!gateway->network->sweeping)
        gateway->network->sweeping = task_start(sweep, gateway) == 0;
}
