/* What judging a body leaves for the gateway to do, because it needs the engine or the host. */
#pragma once

#include "policy/routes/request.h"

/* Clients cannot take names that start like this: the gateway's own objects have them. */
#define INTERNAL_NAME_PREFIX "magpie-pin-"

enum {
    BODY_MOUNTS_MAX = 256,
    BODY_REFERENCES_MAX = 512,
    BODY_CARRIED_MAX = 1024 /* ports that -P publishes; variables and labels taken from an image */
};

/* An object that the body names. The gateway checks that the project may use it, and puts the
 * full ID in the name's place. */
typedef struct Reference {
    ObjectKind kind;
    const char *name;
    const char *id;    /* once resolved; not for an implicit one */
    const char **slot; /* a node's `text` or `key`: becomes prefix + ID + suffix; may be NULL */
    const char *prefix, *suffix; /* may be NULL */
    bool implicit;      /* a volume that the engine would make: made first, with the labels */
    bool missing;       /* implicit: it does not exist yet */
    bool owner_only;    /* a `shared` object will not do */
    const Json *labels; /* implicit: the client's own labels for it, already judged */
    struct Reference *next;
} Reference;

/* A host path that the client wants mounted. Its options are judged; its source is not yet. */
typedef struct Bind {
    const char *source; /* absolute, as asked */
    const char *target; /* absolute and clean */
    bool read_only;
    bool make_source;  /* -v makes a missing source, --mount does not */
    char relabel;      /* 'z', 'Z' or 0, as asked */
    const char *field; /* where it stood: "Binds", "Mounts" or "mounts" */
    Json *asked;       /* its element there, detached, for inspect to show */
    struct Bind *next;
} Bind;

typedef struct VolumesFrom {
    const char *container; /* as asked; the full ID once references are resolved */
    bool read_only;
    struct VolumesFrom *next;
} VolumesFrom;

typedef struct {
    Reference *references;
    /* Both are taken out of the body: the gateway adds what the engine is to mount. */
    Bind *binds;
    VolumesFrom *volumes_from;
    Strings other_targets; /* where volumes and tmpfs, still in the body, are mounted */
    const char *name;      /* of the object to create, if the client chose one */
    const char *image;
    bool anonymous_volumes; /* the body asks for some */
    bool publish_all;       /* -P was asked and removed: body_judge_image publishes the ports */
    /* Privileged was asked and removed. Only a container whose one bind is the engine's socket
     * may go on: see body_refuse_privileged. */
    bool asked_privileged;
} Findings;
