#include "gateway/archives/archives.h"

#include "gateway/archives/freezer.h"
#include "gateway/archives/pauses.h"
#include "gateway/archives/tar_helper.h"

#include <errno.h>
#include <stdlib.h>

int archives_open(Gateway *gateway) {
    gateway->tar_helpers = calloc(1, sizeof *gateway->tar_helpers);
    gateway->freezer = calloc(1, sizeof *gateway->freezer);
    if (!gateway->tar_helpers || !gateway->freezer)
        return -ENOMEM;
    gateway->tar_helpers->path = tar_helper_find();
    gateway->freezer->gateway = gateway;
    return 0;
}

/* An unpause may still be waiting in Docker for a copy to end. Our exit cuts that copy off, and
 * Docker then carries it out. */
void archives_close(Gateway *gateway) {
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        Engine *engine = &gateway->engines[kind];
        if (!engine->present || !engine->traits.mounts_for_copy)
            continue;
        SCOPED(arena_deinit) Arena arena = {0};
        freezer_settle(gateway);
        Strings recorded = pauses_recorded(gateway, &arena);
        pauses_end(gateway, engine, &recorded);
    }
}
