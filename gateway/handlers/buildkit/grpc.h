/* One gRPC call, in a task of its own: reading its request, forwarding it, and answering. */
#pragma once

#include "backends/engine/context.h"
#include "common/http2/connection.h"
#include "gateway/core/audit.h"
#include "policy/buildkit/rpc.h"

enum {
    GRPC_CALLS_MAX = 1024,
    HELD_MAX = 64 * 1024 * 1024, /* the requests of all calls together */
    REFUSALS_KEPT = 16
};

/* A build that never reached the engine. */
typedef struct {
    uint64_t build;     /* the hash of its name; 0 for a free slot */
    const char *status; /* gRPC's */
    char *message;      /* owned; NULL if there was no verdict */
} RefusedBuild;

/* A client's /grpc connection, and the connection to the engine that serves it. */
typedef struct {
    const Context *context; /* of the request that opened it */
    Http2Connection client, engine;
    struct GrpcCall *calls;
    RefusedBuild refused[REFUSALS_KEPT];
    size_t refusals;
    const char *interrupted; /* the error at which the engine's connection ended */
    TaskGroup tasks;
} GrpcProxy;

typedef struct GrpcCall {
    GrpcProxy *proxy;
    Context context; /* with an arena and a verdict for this call alone */
    Http2Stream *client, *engine;
    Rpc rpc;
    size_t held;
    bool settled;  /* the outcome of its build is known */
    Strings notes; /* progress: the gateway's own steps, to show last */
    struct GrpcCall *next;
} GrpcCall;

/* These are false with a verdict set, or when the client is gone. */

/* Sends the judged request, and waits for the head of the reply. */
bool grpc_forward(GrpcCall *call);
bool grpc_pass_head(GrpcCall *call);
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
/* Audits the verdict, and answers with it. */
void grpc_report_verdict(GrpcCall *call);
/* If @call follows a build that was refused, it answers with that refusal. */
void grpc_repeat_refusal(GrpcCall *call);
/* Whether @call belongs to a build, other than the call that runs that build. */
bool grpc_follows_build(const GrpcCall *call);
/* Fills in the engine, method and path. */
void grpc_audit(const GrpcCall *call, AuditEntry entry);

/* Remembers that the build of @call never reached the engine, and the verdict that says why. */
void grpc_note_refusal(const GrpcCall *call);
/* For a new build under the name of a refused one; with a NULL @build, for all. */
void grpc_forget_refusal(GrpcProxy *proxy, const char *build);
/* Whether @call follows a build that never reached the engine. */
bool grpc_build_was_refused(const GrpcCall *call);
