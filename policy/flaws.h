/* Known flaws of the engines behind routes that the gateway serves, and what it does about each. */
#pragma once

#include "policy/judge.h"

typedef enum {
    FLAW_DECOMPRESSOR,
    FLAW_OWNER_LOOKUP,
    FLAW_MOUNT_POINT_RACE,
    FLAW_MOUNT_RACE,
    FLAW_HOST_MOUNT_RACE,
    FLAW_READ_ONLY_RACE,
    FLAW_DOCKER_UNPACKING,
    FLAW_PODMAN_UNPACKING,
    FLAW_PODMAN_LOAD,
    FLAW_VOLUME_IMPORT,
    FLAW_COUNT
} FlawId;

typedef enum {
    ANSWER_REWRITE, /* the tar helper leaves nothing for it to act on */
    ANSWER_FREEZE,  /* containers are paused while the engine mounts */
    ANSWER_CLOSE    /* the route is refused */
} FlawAnswer;

typedef struct {
    const char *name; /* as `allow.engine-flaws` takes it; rows may share one */
    EngineKind engine;
    int since, fixed;
    int backported; /* an earlier series has the fix from this release on; or 0 */
    FlawAnswer answer;
    const char *route, *harm;
    const char *remains; /* what the answer does not prevent; or NULL */
} Flaw;

extern const Flaw flaws[FLAW_COUNT];

/* @name in the table's spelling, or NULL. */
const char *flaw_named(const char *name);
bool flaw_affects(const Flaw *flaw, const EngineTraits *engine);
/* Whether the engine has the flaw, and the policy does not accept it. */
bool flaw_stands(const Judge *judge, FlawId id);
/* The first standing flaw that is answered by pausing containers, or FLAW_COUNT. */
FlawId flaw_needing_freeze(const Judge *judge);
/* True unless the flaw stands; else a refusal that names the upgrade, and @way_round. */
bool flaw_admit(Judge *judge, FlawId id, const char *way_round);
/* A sentence on the flaw and the gateway's answer under @judge's policy. */
const char *flaw_describe(const Judge *judge, FlawId id);
