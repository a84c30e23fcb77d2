/* One gRPC call on its way through the gateway, in a task of its own. */
#pragma once

#include "gateway/buildkit/channel.h"
#include "gateway/buildkit/owned.h"
#include "gateway/relay/exchange.h"
#include "gateway/state/audit.h"
#include "policy/buildkit/calls.h"

enum {
    ERRANDS_MAX = 1024,
    HELD_MAX = 64 * 1024 * 1024, /* the requests of all calls together */
    SESSION_WAIT_MS = 5000,      /* a client opens its session and starts its build at once */
    REFUSALS_KEPT = 16
};

/* What all of a project's connections share. */
typedef struct Builds {
    size_t errands, held;
    Owned sessions, blobs;
} Builds;

/* One client's /grpc connection, and the engine's that serves it. */
typedef struct {
    const Exchange *exchange;
    Channel client, engine;
    struct Errand *errands;
    uint64_t refused[REFUSALS_KEPT]; /* hashes of the names of builds that never started */
    size_t refusals;
    const char *interrupted; /* the error at which the engine's connection ended */
    size_t tasks;
    Task *closer; /* waits for the last task */
} Link;

typedef struct Errand {
    Link *link;
    /* A copy of the connection's, with an arena and a judge for this call alone. */
    Exchange exchange;
    Stream *client, *engine;
    Rpc rpc;
    size_t held;
    bool settled;  /* the outcome of its build is known */
    Strings notes; /* progress: the gateway's own steps, to show last */
    struct Errand *next;
} Errand;

/* A ChannelAccept for a Link. */
void errand_start(Stream *client, void *link);
/* The last act of each task that link->tasks counts. */
void link_leave(Link *link);

/* These are false with a verdict set, or when the client is gone. */

/* Sends the judged request, and waits for the head of the reply. */
bool errand_forward(Errand *errand);
/* Passes on the reply's head and messages, but not its end. */
bool errand_pass_reply(Errand *errand);
/* Passes on the reply's end. */
bool errand_pass_ending(Errand *errand);
/* Ends with success of the gateway's own making, after @frame. */
bool errand_succeed(Errand *errand, Bytes frame);
/* These two return 1 with the next message, 0 at the end, or -1. */
int errand_read_request(Errand *errand, Arena *arena, Bytes *message);
int errand_read_reply(Errand *errand, Arena *arena, Bytes *message);
/* Writes to the client, after a head of the gateway's own if none has gone yet. */
bool errand_write(Errand *errand, Bytes frame);
/* A field of the reply's end, which is its head if it has no messages. */
const char *errand_ending(const Errand *errand, const char *name);
/* Judges what follows under the policy of this moment. */
void errand_renew_policy(Errand *errand);
/* Fills in the engine, method and path. */
void errand_audit(const Errand *errand, AuditEntry entry);
