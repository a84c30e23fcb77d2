/* Volumes, networks and pods. */
#include "policy/routes/route.h"

static const QueryKey filters[] = {{"filters", QUERY_FILTERS}, {0}};
static const QueryKey removal[] = {
    {"force", QUERY_BOOL}, {"timeout", QUERY_NUMBER, PODMAN_APIS}, {0}};

enum {
    LIBPOD_CHANGES = ROUTE_LIBPOD_ONLY | ROUTE_CHANGES
};
enum {
    REMOVES = ROUTE_CHANGES | ROUTE_OWNER_ONLY | ROUTE_PATIENT
};

const Route resource_routes[] = {
    {"GET", "volumes", ACTION_LIST, OBJECT_VOLUME, ROUTE_DOCKER_ONLY, filters},
    {"GET", "volumes/json", ACTION_LIST, OBJECT_VOLUME, ROUTE_LIBPOD_ONLY, filters},
    {"POST", "volumes/create", ACTION_CREATE, OBJECT_VOLUME, ROUTE_CHANGES, .body = BODY_VOLUME},
    {"POST", "volumes/prune", ACTION_PRUNE, OBJECT_VOLUME, ROUTE_CHANGES,
     QUERY({"filters", QUERY_FILTERS}, {"dryrun", QUERY_BOOL, LIBPOD_API})},
    {"GET", "volumes/{}", ACTION_RELAY, OBJECT_VOLUME, ROUTE_DOCKER_ONLY},
    {"GET", "volumes/{}/json", ACTION_RELAY, OBJECT_VOLUME, ROUTE_LIBPOD_ONLY},
    {"GET", "volumes/{}/exists", ACTION_RELAY, OBJECT_VOLUME, ROUTE_LIBPOD_ONLY},
    {"GET", "volumes/{}/export", ACTION_RELAY, OBJECT_VOLUME,
     ROUTE_DOWNLOAD | ROUTE_LIBPOD_ONLY | ROUTE_PATIENT},
    {"POST", "volumes/{}/rename", ACTION_RENAME, OBJECT_VOLUME, LIBPOD_CHANGES | ROUTE_OWNER_ONLY,
     QUERY({"newName", QUERY_TEXT})},
    {"POST", "volumes/{}/import", ACTION_VOLUME_IMPORT, OBJECT_VOLUME,
     LIBPOD_CHANGES | ROUTE_PATIENT, .body = BODY_UPLOAD},
    {"DELETE", "volumes/{}", ACTION_REMOVE, OBJECT_VOLUME, REMOVES, removal},

    {"GET", "networks", ACTION_LIST, OBJECT_NETWORK, ROUTE_DOCKER_ONLY, filters},
    {"GET", "networks/", ACTION_LIST, OBJECT_NETWORK, ROUTE_DOCKER_ONLY, filters},
    {"GET", "networks/json", ACTION_LIST, OBJECT_NETWORK, ROUTE_LIBPOD_ONLY, filters},
    {"POST", "networks/create", ACTION_CREATE, OBJECT_NETWORK, ROUTE_CHANGES,
     QUERY({"ignoreIfExists", QUERY_BOOL, LIBPOD_API}), .body = BODY_NETWORK},
    {"POST", "networks/prune", ACTION_PRUNE, OBJECT_NETWORK, ROUTE_CHANGES, filters},
    {"GET", "networks/{}", ACTION_INSPECT, OBJECT_NETWORK,
     QUERY({"verbose", QUERY_BOOL}, {"scope", QUERY_TEXT})},
    {"GET", "networks/{}/json", ACTION_INSPECT, OBJECT_NETWORK, ROUTE_LIBPOD_ONLY},
    {"GET", "networks/{}/exists", ACTION_RELAY, OBJECT_NETWORK, ROUTE_LIBPOD_ONLY},
    {"POST", "networks/{}/connect", ACTION_CONNECT, OBJECT_NETWORK, ROUTE_CHANGES,
     .body = BODY_CONNECT},
    {"POST", "networks/{}/disconnect", ACTION_CONNECT, OBJECT_NETWORK, ROUTE_CHANGES,
     .body = BODY_DISCONNECT},
    {"POST", "networks/{}/update", ACTION_RELAY, OBJECT_NETWORK, LIBPOD_CHANGES | ROUTE_OWNER_ONLY,
     .body = BODY_NETWORK_UPDATE},
    {"DELETE", "networks/{}", ACTION_REMOVE, OBJECT_NETWORK, REMOVES,
     QUERY({"force", QUERY_BOOL, PODMAN_APIS}, {"timeout", QUERY_NUMBER, PODMAN_APIS},
           {"ignore", QUERY_BOOL, LIBPOD_API})},

    {"GET", "pods/json", ACTION_LIST, OBJECT_POD, ROUTE_LIBPOD_ONLY, filters},
    {"GET", "pods/stats", ACTION_STATS, OBJECT_POD, ROUTE_LIBPOD_ONLY | ROUTE_PATIENT,
     QUERY({"namesOrIDs", QUERY_TEXT, .repeatable = true}, {"all", QUERY_BOOL},
           {"stream", QUERY_BOOL}, {"delay", QUERY_NUMBER})},
    {"POST", "pods/create", ACTION_CREATE, OBJECT_POD, LIBPOD_CHANGES | ROUTE_PATIENT,
     .body = BODY_POD},
    {"POST", "pods/prune", ACTION_PRUNE, OBJECT_POD, LIBPOD_CHANGES},
    {"GET", "pods/{}/json", ACTION_INSPECT, OBJECT_POD, ROUTE_LIBPOD_ONLY},
    {"GET", "pods/{}/exists", ACTION_RELAY, OBJECT_POD, ROUTE_LIBPOD_ONLY},
    {"GET", "pods/{}/top", ACTION_RELAY, OBJECT_POD, ROUTE_LIBPOD_ONLY | ROUTE_PATIENT,
     QUERY({"ps_args", QUERY_PS_ARGUMENTS}, {"stream", QUERY_BOOL}, {"delay", QUERY_NUMBER})},
    {"POST", "pods/{}/start", ACTION_START, OBJECT_POD, LIBPOD_CHANGES},
    {"POST", "pods/{}/restart", ACTION_RESTART, OBJECT_POD, LIBPOD_CHANGES | ROUTE_PATIENT},
    {"POST", "pods/{}/stop", ACTION_STOP, OBJECT_POD, LIBPOD_CHANGES | ROUTE_PATIENT,
     QUERY({"t", QUERY_NUMBER}, {"timeout", QUERY_NUMBER})},
    {"POST", "pods/{}/kill", ACTION_KILL, OBJECT_POD, LIBPOD_CHANGES,
     QUERY({"signal", QUERY_TEXT})},
    {"POST", "pods/{}/pause", ACTION_RELAY, OBJECT_POD, LIBPOD_CHANGES},
    {"POST", "pods/{}/unpause", ACTION_UNPAUSE, OBJECT_POD, LIBPOD_CHANGES},
    {"DELETE", "pods/{}", ACTION_REMOVE, OBJECT_POD, ROUTE_LIBPOD_ONLY | REMOVES, removal},
    {0},
};
