/* The query of a build outside /grpc. */
#pragma once

#include "policy/routes/request.h"

typedef enum {
    PULL_MISSING,
    PULL_ALWAYS,
    PULL_NEVER
} PullPolicy;

typedef struct {
    bool buildkit; /* Docker's `version=2` */
    /* Taken out of the query: the gateway tags the image, and fetches those that it starts from. */
    Strings tags;
    PullPolicy pull;
    bool unverified_tls;

    const char *containerfile; /* a clean path in the context; NULL for the default names */
    const char *target, *from, *platform;
    bool all_stages;
    Json *arguments;           /* an object of strings */
    Strings environment;       /* NAME=VALUE for each stage */
    Strings secrets;           /* Podman: as they are to be forwarded */
    Strings secret_files;      /* their names in the context */
    Strings run_mounts;        /* Podman: for every RUN */
    const Json *source_policy; /* Podman: its rules; may be NULL */
    const char *network;       /* Docker: one that the project must own, or NULL */
    const char *session;       /* BuildKit: one that the project must own, or NULL */
} BuildQuery;

/* One of Podman's pull policies. A NULL @text leaves *@policy as it is. */
bool pull_policy_read(Judge *judge, const char *text, PullPolicy *policy);
/* Judges and rewrites request->query. @variables become build arguments unless the client set
 * them. */
bool build_query_judge(Judge *judge, Request *request, const Pairs *variables, BuildQuery *build);
/* Makes Podman read @name, a file at the top of the context, as the Containerfile. */
void build_query_use_containerfile(Arena *arena, Request *request, const BuildQuery *build,
                                   const char *name);
/* A client's build ID as the engine knows it: no other project's client can spell it. */
const char *build_query_scoped_id(const Judge *judge, const char *id);
