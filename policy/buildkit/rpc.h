/* A gRPC call as the policy sees it. What the rules cannot decide alone, they list as needs for the
 * gateway to check. */
#pragma once

#include "policy/buildkit/message.h"

enum {
    RPC_NEEDS_MAX = 256 /* of each kind */
};

/* What becomes of a call. */
typedef enum {
    RPC_DENY,
    RPC_RELAY,
    RPC_BUILD,    /* its reply waits for the tags */
    RPC_PROGRESS, /* of a build */
    RPC_HISTORY,  /* its reply lists every project's builds */
    RPC_SESSION,  /* a tunnel, whose request is its headers */
    RPC_DISCARD   /* answered with an empty message */
} RpcKind;

typedef struct Rpc Rpc;

/* Judges and rewrites a decoded request. */
typedef bool RpcCheck(Judge *judge, Rpc *rpc, void *request);

typedef struct {
    const char *path;
    RpcKind kind;
    const ProtobufCMessageDescriptor *request;
    RpcCheck *check;    /* NULL if any value of the known fields is harmless */
    bool within_build;  /* a header names the build */
    bool runs_frontend; /* takes the proxy variables */
    const char *advice; /* RPC_DENY: why, and what to do instead */
} RpcMethod;

struct Rpc {
    const RpcMethod *method;
    Pairs headers;       /* to forward */
    Bytes frame;         /* to forward */
    const char *build;   /* the engine's name for the build, also after most refusals */
    const char *session; /* RPC_SESSION: its ID; `headers` are then those of POST /session */
    /* Facts, which the caller gives before rpc_judge */
    Pairs proxy;           /* if it runs a frontend: variables that become build arguments */
    Strings stored_images; /* for a build, if bases_are_restricted: what needs no pull */
    /* Needs */
    Strings sessions; /* IDs that the project must have opened */
    Strings blobs;    /* digests that its history must have shown */
    Strings pulls;
    Strings pushes; /* images that the engine may push */
    /* Tags, in full, that the project must be free to write. Those of an image that is not pushed
     * are taken out of the request: the gateway sets them once the image is built. */
    Strings tags, tags_by_engine;
    bool stores_image; /* an image that is not pushed */
};

/* For the rules: enters a copy of @item in a list of needs. */
bool rpc_need(Judge *judge, Strings *needs, const char *item);
/* The same for a reference to a session, if there is one. */
bool rpc_need_session(Judge *judge, Rpc *rpc, const char *reference);
