/* gateway/core: what all of the running gateway shares, and the audit trail. It uses backends/.
 *
 * The daemon owns the Gateway, and fills it in before it opens the services. Each service owns the
 * state behind its pointer, which lasts until the process ends. Only files that include that
 * service's headers can look inside. */
#pragma once

#include "backends/engine/context.h"
#include "common/io/listener.h"
#include "policy/mounts/denials.h"

typedef enum {
    EGRESS_IF_AVAILABLE,
    EGRESS_REQUIRE,
    EGRESS_OFF
} EgressMode;

typedef struct {
    EgressMode mode;
    int port;
    const char *host; /* how containers reach the proxy; NULL to work it out */
} EgressSetup;

/* Reads afresh what the agents' settings deny in the project at @root: one Denials for each agent.
 * Returns NULL, or the problem if a file cannot be understood. */
typedef const char *DenialsReader(Arena *arena, const char *home, const char *root,
                                  Denials **denials);

typedef struct Gateway {
    Project project;
    Policy *policy;     /* a reload replaces it */
    EgressSetup egress; /* likewise */
    const char *home;
    const char *run_directory;     /* holds the public sockets */
    const char *state_directory;   /* private to this project; lasts */
    const char *runtime_directory; /* private to this project; until reboot; a short path */
    Engine engines[ENGINE_KINDS];

    /* What the services need from later layers. */
    DenialsReader *read_denials;
    ListenerAccept *serve_client; /* serves the API; its data is one of the endpoints */
    struct Endpoint *endpoints[ENGINE_KINDS];

    size_t connections;      /* of clients */
    size_t partial_requests; /* heads and JSON bodies that are still arriving */
    uint64_t last_active;    /* uv_now when a connection last ended */

    struct Audit *audit;
    struct Keeper *keeper;
    struct Objects *objects;
    struct Network *network;
    struct Mounts *mounts;
    struct TarHelpers *tar_helpers;
    struct Freezer *freezer;
    struct Images *images;
    struct Builds *builds;
    struct Bridge *bridge;
} Gateway;

/* A context under the policy of this moment, which a reload does not change under it. @engine may
 * be NULL. `SCOPED(context_close) Context context = context_open(gateway, engine, &arena);` */
Context context_open(Gateway *gateway, Engine *engine, Arena *arena);
void context_close(Context *context);
/* From now on it judges under the policy of this moment. */
void context_renew_policy(Context *context);
