/* The table of all that differs between kinds of engine. Each has one: see backends/backends.h. */
#pragma once

#include "backends/engine/context.h"
#include "backends/engine/discovery.h"
#include "policy/routes/request.h"

struct Pin;
struct Pinning;

/* An engine's 404 is BEFORE, the name, AFTER and CAUSE. Clients go by these words. */
typedef struct {
    const char *before, *after, *cause;
} NotFoundMessage;

/* How to run an engine that has no daemon of its own. */
typedef struct {
    const char *program;
    const char *command, *flags;    /* space-separated; the socket's URL follows them */
    const char *unwanted_variables; /* space-separated */
} EngineService;

/* A function may be NULL only where its comment says so. */
typedef struct Backend {
    /* Finding it */
    const char *socket_name;      /* of the gateway's socket for it, and usually of its own */
    const char *other_socket_end; /* how other names for its socket end; or NULL */
    const char *usual_sockets;    /* space-separated patterns of the paths that tools bind */
    const char *host_variable;    /* points its clients at a socket */
    const EngineService *service; /* NULL if the gateway never starts it */
    /* Adds the paths where it may listen, best first. */
    void (*discover)(Arena *arena, const Surroundings *surroundings, Strings *paths);
    /* Given a reply to GET /version. NULL for DEFAULT_ENGINE, which the others imitate. */
    bool (*recognise)(const Json *version);
    /* Sets the capabilities, from the versions and from @info, a reply to GET /info or NULL. */
    void (*describe)(EngineTraits *traits, const Json *info);
    int newest_version, newest_api_version; /* that the rules were written against */

    /* Objects */
    const char *native_prefix; /* of the API that says the most about images, lists and networks */
    NotFoundMessage not_found[OBJECT_KINDS];
    /* The attributes of an event that name these; NULL where the actor's ID does. */
    struct {
        const char *volume, *network, *connected_container;
        bool always_has_labels; /* if it is about a container */
    } events;

    /* Networks */
    const char *default_network;
    const char *host_name;          /* by which containers in a virtual machine reach the host */
    const char *rootless_host_name; /* by which rootless ones do; NULL for the host's address */
    /* Completes the body that creates the project's default network. */
    void (*finish_default_network)(Arena *arena, Json *body);

    /* Mounts: see backends/pins/pins.h */
    bool (*add_pins)(struct Pinning *pinning, Request *request, const struct Pin *pins);
    const char *(*root_link)(Arena *arena, const char *root);  /* may be NULL */
    void (*tidy_pins)(Engine *engine, const Project *project); /* may be NULL */
    bool url_safe_path_stat; /* the base64 alphabet of X-Docker-Container-Path-Stat */

    /* Images */
    /* What to send in X-Registry-Auth for @registry, given what the client @sent; or NULL. */
    const Json *(*choose_logins)(Arena *arena, const Json *sent, const char *registry);
    /* See policy/images/load_report.h. */
    Bytes (*complete_load_report)(Arena *arena, Bytes report, const Pairs *names);
    /* Whether @name is a manifest list, which image inspect may not find. May be NULL. */
    bool (*find_manifest_list)(Context *context, const char *name, bool *found);
    /* The path that exports an image as a Docker archive. NULL if inspect shows ONBUILD. */
    const char *(*export_path)(Arena *arena, const char *id);
} Backend;
