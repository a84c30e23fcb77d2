/* Routes about the engine as a whole, and those that are refused outright. */
#include "policy/routes/route.h"

static const QueryKey events_query[] = {
    {"filters", QUERY_FILTERS},
    {"since", QUERY_TEXT},
    {"until", QUERY_TEXT},
    {"stream", QUERY_BOOL, PODMAN_APIS},
    {0},
};

const Route system_routes[] = {
    {"GET HEAD", "_ping", ACTION_PING},
    {"GET", "version", ACTION_PING},
    {"GET", "info", ACTION_INFO},
    {"GET", "events", ACTION_EVENTS, .flags = ROUTE_PATIENT, .query = events_query},
    {"POST", "swarm/leave", ACTION_SWARM_LEAVE, .flags = ROUTE_DOCKER_ONLY,
     QUERY({"force", QUERY_IGNORED})},
    {"GET", "plugins/{}/json", ACTION_PLUGIN_INSPECT,
     .flags = ROUTE_DOCKER_ONLY | ROUTE_SLASHED_NAME},
    {0},
};

#define CLUSTER "cluster services bypass the container rules; use `compose up` or `run`"
#define WHOLE_ENGINE "it covers every project on the engine; "
#define CHECKPOINT "checkpoints read and write host directories; stop and start the container"
#define HOST_MOUNT "it mounts container storage on the host; use `cp` or `export`"
#define KUBE "Kubernetes YAML bypasses the container rules; use `pod create` and `run --pod`"
#define INTERNALS "it shows the engine's internals; ask the user to call it outside the sandbox"

const Route denied_routes[] = {
    {.path = "plugins*", .advice = "plugins run privileged code; ask the user to manage them"},
    {.path = "swarm*", .advice = CLUSTER},
    {.path = "nodes*", .advice = CLUSTER},
    {.path = "services*", .advice = CLUSTER},
    {.path = "tasks*", .advice = CLUSTER},
    {.path = "configs*", .advice = CLUSTER},
    {"PUT", "volumes/{}", .advice = CLUSTER},
    {.path = "secrets*", .advice = WHOLE_ENGINE "mount the secret as a file of the project"},
    {.path = "system/df", .advice = WHOLE_ENGINE "use `ps --size` and `images`"},
    {.path = "system/*", .advice = WHOLE_ENGINE "prune containers, networks and volumes in turn"},
    {.path = "containers/{}/checkpoint*", .advice = CHECKPOINT},
    {.path = "containers/{}/restore", .advice = CHECKPOINT},
    {.path = "containers/{}/attach/ws", .advice = "attach over HTTP instead of a WebSocket"},
    {.path = "containers/{}/copy", .advice = "it is obsolete; use the archive endpoint"},
    {.path = "containers/{}/mount", .advice = HOST_MOUNT},
    {.path = "containers/{}/unmount", .advice = HOST_MOUNT},
    {.path = "containers/showmounted", .advice = HOST_MOUNT},
    {.path = "play/*", .advice = KUBE},
    {.path = "kube/*", .advice = KUBE},
    {.path = "generate/*",
     .advice = "it reads objects by names that are not checked; use `inspect`"},
    {.path = "quadlets*", .advice = "quadlets are systemd units of the host; use `run`"},
    {.path = "debug/*", .advice = INTERNALS},
    {.path = "monitor", .advice = INTERNALS},
    {.path = "swagger", .advice = INTERNALS},
    {"OPTIONS", "*", .advice = "browsers are not served; use a Docker or Podman client"},
    {0},
};
