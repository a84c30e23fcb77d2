/* backends/engine: one container engine, and calls to it. It uses policy/ and common/, and knows
 * the kinds of engine only through the table in backend.h.
 *
 * An Engine says where it is and what it can do, and owns the kept-alive connections to it.
 * Everything here runs in a task. */
#pragma once

#include "common/base/lists.h"
#include "common/io/socket.h"
#include "common/io/sync.h"
#include "policy/engine.h"

/* Marks a gateway's /_ping and /version replies, so that none is taken for an engine. */
#define GATEWAY_HEADER "Container-Gateway"

enum {
    ENGINE_POOL_MAX = 32,
    ENGINE_PATH_MAX = 256
};

typedef struct Engine Engine;

typedef struct {
    /* Lists the socket paths worth trying, best first. It may wait. */
    void (*locate)(EngineKind kind, Arena *arena, Strings *paths, void *data);
    /* Optional: told each time the engine is found, at first or after it was lost. */
    void (*found)(Engine *engine, void *data);
    void *data;
    uint64_t timeout; /* for an answer to an ordinary request */
} EngineSetup;

struct Engine {
    EngineKind sought; /* another kind may answer on DEFAULT_ENGINE's socket */
    bool enabled;      /* the user has not ruled it out with --backend */
    EngineSetup setup;
    bool present, ever_present;
    char path[ENGINE_PATH_MAX];
    EngineTraits traits;               /* valid once it was present */
    const struct Backend *backend;     /* likewise */
    char problem[ENGINE_PATH_MAX * 2]; /* why the last search failed */
    bool out_of_memory;                /* that is why */
    uint64_t socket_identity;          /* a new socket file may be another version */
    unsigned searches;
    uint64_t searched_at; /* uv_now */
    TaskLock search_lock;
    Socket *pool[ENGINE_POOL_MAX];
};

void engine_init(Engine *engine, EngineKind sought, const EngineSetup *setup);
void engine_deinit(Engine *engine);

/* A connection, from the pool (*@reused) or new. Failing to connect marks the engine as lost. */
int engine_connect(Engine *engine, bool fresh, Socket **out, bool *reused);
/* Takes back a connection that is between requests. */
void engine_recycle(Engine *engine, Socket *socket);
