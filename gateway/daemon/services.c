#include "gateway/daemon/services.h"

#include "backends/search.h"
#include "gateway/agents/agents.h"
#include "gateway/archives/archives.h"
#include "gateway/archives/freezer.h"
#include "gateway/bridge/bridge.h"
#include "gateway/bridge/contact.h"
#include "gateway/builds/builds.h"
#include "gateway/images/images.h"
#include "gateway/mounts/mounts.h"
#include "gateway/network/network.h"
#include "gateway/ownership/anonymous.h"
#include "gateway/ownership/ownership.h"

typedef struct {
    Gateway *gateway;
    Engine *engine;
} FoundEngine;

static void tidy_after_earlier_run(void *data) {
    const FoundEngine *found = data;
    /* Reconcile first, since a container that has lost a guard must not be unpaused. */
    mounts_await_reconciled(found->gateway);
    freezer_recover(found->gateway, found->engine);
    network_start_sweeping(found->gateway, found->engine);
    anonymous_tidy(found->gateway, found->engine);
}

/* Without memory the engine counts as absent, so that the next request tries again. */
void services_engine_found(Gateway *gateway, Engine *engine) {
    FoundEngine found = {gateway, engine};
    if (mounts_engine_found(gateway, engine) < 0 ||
        task_start_with_copy(tidy_after_earlier_run, &found, sizeof found) < 0) {
        engine->present = false;
        engine->out_of_memory = true;
    }
}

static void find_engine(void *engine) {
    engine_ready(engine);
}

int services_open(Gateway *gateway) {
    static int (*const openers[])(Gateway *) = {ownership_open, network_open, mounts_open,
                                                archives_open,  images_open,  builds_open};
    gateway->last_active = uv_now(task_loop());
    for (size_t i = 0; i < COUNT(openers); i++) {
        int error = openers[i](gateway);
        if (error)
            return error;
    }
    services_reloaded(gateway);
    /* Containers of an earlier run need their guards watched before any client comes. */
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        if (gateway->engines[kind].enabled)
            task_start(find_engine, &gateway->engines[kind]);
    return 0;
}

void services_close(Gateway *gateway) {
    archives_close(gateway);
    mounts_close(gateway);
    images_close(gateway);
    network_remove_unused(gateway);
}

/* The other services read the policy afresh for each request. */
void services_reloaded(Gateway *gateway) {
    if (CONTACT_NEEDED)
        bridge_configure(gateway, agents_bridge_port(gateway->home, gateway->project.root));
}

bool services_busy(const Gateway *gateway) {
    return gateway->connections || mounts_busy(gateway);
}
