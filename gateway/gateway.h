/* The running gateway: what all connections share. */
#pragma once

#include "backends/engine/engine.h"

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

typedef struct Gateway Gateway;

/* What a listener serves: pass gateway_accept and one of these to listener_open. */
typedef struct {
    Gateway *gateway;
    EngineKind kind;
} Door;

struct Gateway {
    /* Set by `serve` before gateway_open. A reload swaps `policy` and `egress`. */
    Project project;
    Policy *policy;
    EgressSetup egress;
    const char *home;
    const char *run_directory;     /* holds the two public sockets */
    const char *state_directory;   /* private to this project; lasts */
    const char *runtime_directory; /* private to this project; until reboot; a short path */
    bool serves[ENGINE_KINDS];
    EngineSetup engine_setup; /* all but `found` */
    struct Audit *audit;
    struct Keeper *keeper;

    Door doors[ENGINE_KINDS];
    Engine engines[ENGINE_KINDS];
    size_t connections, partial_requests;
    uint64_t last_active; /* uv_now when a connection last ended */
    struct Objects *objects;
    struct Archives *archives;
    struct Binds *binds;
    struct Images *images;
    struct Builds *builds;
    struct Bridge *bridge;
};

/* Opens every module, without waiting for an engine. Returns 0 or negative errno. */
int gateway_open(Gateway *gateway);
/* In a task, just before exit: lets each module tidy up. The caller bounds the time. */
void gateway_close(Gateway *gateway);
/* After `policy` was swapped. */
void gateway_reloaded(Gateway *gateway);
/* Whether leaving now would cut a connection or leave a container unguarded. */
bool gateway_busy(const Gateway *gateway);
/* In a task: the engine behind the socket of @kind, or NULL while there is none. */
Engine *gateway_engine(Gateway *gateway, EngineKind kind);
/* Why gateway_engine gave NULL. */
const char *gateway_engine_problem(const Gateway *gateway, Arena *arena, EngineKind kind);
/* Serves HTTP on @socket, which it takes over. @door is one of gateway->doors. */
void gateway_accept(Socket *socket, void *door);
