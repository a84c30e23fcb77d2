/* One gRPC call on its way through the gateway, in a task of its own. */
#pragma once

#include "common/http2/connection.h"
#include "gateway/buildkit/owned.h"
#include "gateway/relay/exchange.h"
#include "gateway/state/audit.h"
#include "policy/buildkit/rpc.h"

enum {
    GRPC_CALLS_MAX = 1024,
    HELD_MAX = 64 * 1024 * 1024, /* the requests of all calls together */
    SESSION_WAIT_MS = 5000,      /* a client opens its session and starts its build at once */
    REFUSALS_KEPT = 16
};

/* What all of a project's connections share. */
typedef struct Builds {
    size_t calls, held;
    Owned sessions, blobs;
} Builds;

/* One client's /grpc connection, and the engine's that serves it. */
typedef struct {
    const Exchange *exchange;
    Http2Connection client, engine;
    struct GrpcCall *calls;
    uint64_t refused[REFUSALS_KEPT]; /* hashes of the names of builds that never started */
    size_t refusals;
    const char *interrupted; /* the error at which the engine's connection ended */
    TaskGroup tasks;
} GrpcProxy;

typedef struct GrpcCall {
    GrpcProxy *proxy;
    /* A copy of the connection's, with an arena and a judge for this call alone. */
    Exchange exchange;
    Http2Stream *client, *engine;
    Rpc rpc;
    size_t held;
    bool settled;  /* the outcome of its build is known */
    Strings notes; /* progress: the gateway's own steps, to show last */
    struct GrpcCall *next;
} GrpcCall;

/* A Http2Accept for a GrpcProxy. */
bool grpc_start(Http2Stream *client, void *proxy);

/* These are false with a verdict set, or when the client is gone. */

/* Sends the judged request, and waits for the head of the reply. */
bool grpc_forward(GrpcCall *call);
/* Passes on the reply's head and messages, but not its end. */
bool grpc_pass_reply(GrpcCall *call);
/* Passes on the reply's end. */
bool grpc_pass_ending(GrpcCall *call);
/* Ends with success of the gateway's own making, after @frame. */
bool grpc_succeed(GrpcCall *call, Bytes frame);
/* These two return 1 with the next message, 0 at the end, or -1. */
int grpc_read_request(GrpcCall *call, Arena *arena, Bytes *message);
int grpc_read_reply(GrpcCall *call, Arena *arena, Bytes *message);
/* Writes to the client, after a head of the gateway's own if none has gone yet. */
bool grpc_write(GrpcCall *call, Bytes frame);
/* A field of the reply's end, which is its head if it has no messages. */
const char *grpc_ending(const GrpcCall *call, const char *name);
/* Judges what follows under the policy of this moment. */
void grpc_renew_policy(GrpcCall *call);
/* Fills in the engine, method and path. */
void grpc_audit(const GrpcCall *call, AuditEntry entry);
