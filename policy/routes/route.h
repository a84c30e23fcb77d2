/* The shape of the route tables. What no row matches is refused. */
#pragma once

#include "policy/judge.h"

typedef enum {
    DIALECT_DOCKER,
    DIALECT_LIBPOD
} Dialect;

/* Which handler serves a route. */
typedef enum {
    ACTION_DENY,
    ACTION_RELAY,
    ACTION_PING,
    ACTION_INFO,
    ACTION_EVENTS,
    ACTION_SWARM_LEAVE,
    ACTION_PLUGIN_INSPECT,
    ACTION_CREATE,
    ACTION_INSPECT,
    ACTION_LIST,
    ACTION_PRUNE,
    ACTION_REMOVE,
    ACTION_RENAME,
    ACTION_START,
    ACTION_RESTART,
    ACTION_INIT,
    ACTION_STOP,
    ACTION_KILL,
    ACTION_UNPAUSE,
    ACTION_UPDATE,
    ACTION_ATTACH,
    ACTION_EXEC_CREATE,
    ACTION_EXEC_START,
    ACTION_STATS, /* libpod's, for several containers or pods */
    ACTION_CONNECT,
    ACTION_VOLUME_IMPORT,
    ACTION_ARCHIVE,
    ACTION_IMAGE, /* every image, registry and classic build route: see Route.variant */
    ACTION_GRPC,
    ACTION_SESSION,
    ACTION_COUNT
} Action;

/* What a route's body is. With BODY_NONE the engine gets none, whatever the client sent. */
typedef enum {
    BODY_NONE,
    BODY_UPLOAD, /* opaque and framed afresh */
    /* JSON from here on */
    BODY_CONTAINER,
    BODY_POD,
    BODY_UPDATE,
    BODY_EXEC,
    BODY_EXEC_START,
    BODY_VOLUME,
    BODY_NETWORK,
    BODY_NETWORK_UPDATE,
    BODY_CONNECT,
    BODY_DISCONNECT,
    BODY_COMMIT,
    BODY_AUTH,
    BODY_EXEC_REMOVE,
} BodyKind;

typedef enum {
    QUERY_DENIED,  /* refused unless empty, zero or false; then dropped */
    QUERY_IGNORED, /* dropped whatever its value */
    QUERY_BOOL,    /* forwarded as `true` or `false` */
    QUERY_NUMBER,
    QUERY_TEXT,
    QUERY_TEXT_OR_EMPTY, /* the other types drop an empty value */
    QUERY_PS_ARGUMENTS,
    QUERY_FILTERS, /* JSON, forwarded as {"key":{"value":true}}; the first of several wins */
} QueryType;

/* Who reads a query key. For the others it is dropped, as they would ignore it. */
typedef enum {
    EVERY_ENGINE,
    DOCKER_API = 1 << 0,
    PODMAN_COMPAT_API = 1 << 1,
    LIBPOD_API = 1 << 2,
    PODMAN_APIS = PODMAN_COMPAT_API | LIBPOD_API,
    DOCKER_STYLE_APIS = DOCKER_API | PODMAN_COMPAT_API,
} QueryReaders;

/* A list of these ends with a NULL name. It holds every key that the engines read on its route,
 * up to the releases below; tests/e2e/test_api_tables.py compares it with theirs. */
enum {
    LISTED_DOCKER_API = VERSION(1, 56, 0),
    LISTED_PODMAN = VERSION(6, 1, 999)
};

typedef struct {
    const char *name;
    QueryType type;
    QueryReaders readers;
    int since; /* the first API version in which Docker reads it */
    bool repeatable;
    int first_wins_since; /* the release from which Podman takes the first value, not the last */
    Rule rule;            /* QUERY_DENIED: RULE_DENIED_QUERY if unset */
    const char *advice;   /* QUERY_DENIED: why, and what to do instead */
} QueryKey;

enum {
    ROUTE_DOCKER_ONLY = 1 << 0, /* not under /libpod */
    ROUTE_LIBPOD_ONLY = 1 << 1,
    ROUTE_PATIENT = 1 << 2,      /* the engine may be silent for as long as it likes */
    ROUTE_CHANGES = 1 << 3,      /* changes state: audited */
    ROUTE_OWNER_ONLY = 1 << 4,   /* refused on a `shared` object */
    ROUTE_SLASHED_NAME = 1 << 5, /* the name may hold slashes, as an image's does */
    ROUTE_CREDENTIALS = 1 << 6,  /* X-Registry-Auth and X-Registry-Config pass */
    ROUTE_DOWNLOAD = 1 << 7,     /* a GET of it gives an archive, perhaps of gigabytes */
    ROUTE_DESCRIBES = 1 << 8, /* its reply shows the container's owner, and serves as the look-up */
};

/* A table of these ends with a NULL path. */
typedef struct {
    const char *methods; /* "GET HEAD"; NULL for any */
    /* After the version and /libpod. `{}` is the name; a final `*` is any rest (ACTION_DENY). */
    const char *path;
    Action action;
    ObjectKind object; /* what the route is about; its name is resolved before the handler runs */
    unsigned flags;
    const QueryKey *query;
    BodyKind body;
    int variant;        /* for a handler that serves several rows */
    const char *advice; /* ACTION_DENY: why, and what to do instead */
} Route;

#define QUERY(...) .query = ((const QueryKey[]){__VA_ARGS__, {0}})

extern const Route system_routes[], container_routes[], resource_routes[], image_routes[],
    denied_routes[];
/* The tables above, in the order in which they are tried, and then NULL. */
extern const Route *const route_tables[];
