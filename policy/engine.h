/* What the gateway knows about an engine. Its backend works this out once, when the engine is
 * found. All other code tests these capabilities, and never the engine's kind. */
#pragma once

#include "common/base/arena.h"

typedef enum {
    ENGINE_DOCKER,
    ENGINE_PODMAN,
    ENGINE_KINDS
} EngineKind;

/* Most clients know only this engine's socket. So that socket is always served, and leads to
 * another engine where this one is absent. */
#define DEFAULT_ENGINE ENGINE_DOCKER

/* Versions as numbers that compare: 1.45 is VERSION(1, 45, 0). */
#define VERSION(major, minor, patch) ((major)*1000000 + (minor)*1000 + (patch))

typedef struct {
    EngineKind kind;
    int version, api_version; /* the product's, and its newest Docker-style API */
    char version_text[40], api_version_text[16];
    bool rootless;

    /* Requests */
    /* Its server is libpod. It also serves /libpod, and reads queries and bodies as Podman does. */
    bool libpod;

    /* Containers, volumes and networks */
    bool lists_oldest_first;
    bool network_mode_is_id;       /* replies show the ID that a create was sent with */
    bool removes_networks_by_name; /* given an ID, it overlooks the containers that use it */
    bool force_removes_containers; /* along with a volume, network or image that they use */
    bool starts_dependencies;      /* along with a container */
    bool kills_without_unpausing;  /* SIGKILL ends a paused container without letting it run */
    bool stop_takes_signal;        /* and so does restart */
    bool cannot_kill_paused;

    /* Mounts */
    bool pins_sub_paths;        /* it can mount a path beneath a root without leaving the root */
    bool mounts_at_init;        /* `init` mounts without running, and so does attach */
    bool mounts_for_copy;       /* afresh for each; else it copies past a bind's options */
    bool lists_mounts_as_binds; /* in HostConfig.Binds of an inspect reply */

    /* Images */
    bool containerd_store;    /* an image is an index, with a variant for each platform */
    bool inspects_variants;   /* image inspect takes a platform */
    bool keeps_digest_names;  /* a name with a digest keeps an image, but is not among its tags */
    bool local_short_names;   /* a short name means localhost/NAME first, then any that ends so */
    bool searches_registries; /* for a short name, without sending the user's logins along */
    bool no_tag_means_all;    /* in a pull or push */
    bool uses_stored_logins;  /* the user's, where a request brings none */
    bool load_errors_in_body; /* a failed load has status 200 */

    /* Builds */
    bool buildkit;
    bool buildah;  /* it builds on the host, so it gets a Containerfile that the gateway wrote */
    bool heredocs; /* with Buildah */
} EngineTraits;

const char *engine_kind_name(EngineKind kind);  /* "docker": in flags, paths and stored files */
const char *engine_kind_title(EngineKind kind); /* "Docker" */
/* The kind of that @name, in any letter case; else ENGINE_KINDS. */
EngineKind engine_kind_find(const char *name);

/* The newest version of the Docker-style or the libpod API, as a path spells it. */
const char *engine_version_for(const EngineTraits *engine, Arena *arena, bool libpod);
/* "1.45", or "5.8.2" @with_patch. */
const char *version_spell(Arena *arena, int version, bool with_patch);
/* "26.1.5+dfsg1" as VERSION(26, 1, 5); 0 if it does not start with a number. */
int version_parse(const char *text);
