/* The fields of every JSON body. docker.c and libpod.c list them; what both say is here. */
#pragma once

#include "policy/fields/checks.h"

extern const Field docker_container_fields[], docker_config_fields[], docker_host_fields[],
    docker_update_fields[], docker_volume_fields[], docker_network_fields[],
    docker_connect_fields[], health_check_fields[], exec_fields[], exec_start_fields[],
    disconnect_fields[], auth_fields[];
extern const Field libpod_container_fields[], libpod_pod_fields[], libpod_update_fields[],
    libpod_volume_fields[], libpod_network_fields[], libpod_network_update_fields[],
    libpod_connect_fields[], libpod_exec_remove_fields[];

/* NULL where @dialect has no such body. */
const Field *body_fields(BodyKind kind, Dialect dialect);

/* Parts of a row. */
#define INLINE(table) "", FIELD_INLINE, .members = (table)
#define MEMBERS(...) .members = ((const Field[]){__VA_ARGS__, {0}})
#define REFUSAL(name, text) .rule = RULE_##name, .advice = (text)

#define NO_HOST_PATH REFUSAL(HOST_PATH, "names a file on the host; leave it out")
#define NO_HOST_ENVIRONMENT                                                                        \
    REFUSAL(ENV_HOST, "would copy from the engine's side into the container; give each variable "  \
                      "as NAME=value")
#define NO_DEVICE_RULES                                                                            \
    REFUSAL(DEVICES, "reaches the host's devices; leave it out, or use --device with a device "    \
                     "that allow.devices in the policy names")
#define NO_CGROUP REFUSAL(CGROUP_PARENT, "chooses or changes cgroups of the host; leave it out")
#define NO_SCHEDULING REFUSAL(RESOURCE_LIMIT, "could starve the host; leave it out")
#define NO_RUNTIME REFUSAL(RUNTIME, "changes how the engine runs the container; leave it out")
#define NO_PROPAGATION                                                                             \
    .words = "private rprivate",                                                                   \
    REFUSAL(MOUNT_OPTIONS, "would share mounts with the host; leave it out")
#define NO_VOLUME_OPTIONS                                                                          \
    REFUSAL(VOLUME_DRIVER, "can mount any host path or device; use a plain volume, a tmpfs, or a " \
                           "bind mount of a project directory")
#define NO_NETWORK_SETTING                                                                         \
    REFUSAL(NETWORK, "reaches the host's own interfaces or routes; leave it out")

#define RUNTIMES .words = "runc crun", NO_RUNTIME
#define VOLUME_DRIVERS                                                                             \
    .words = "local", REFUSAL(VOLUME_DRIVER, "is a plugin on the host; use the local driver")
#define NETWORK_DRIVERS                                                                            \
    .words = "bridge", REFUSAL(NETWORK, "reaches past this machine's bridges; use bridge")
#define NETWORK_OPTIONS                                                                            \
    .words =                                                                                       \
        "mtu isolate com.docker.network.driver.mtu com.docker.network.enable_ipv6 "                \
        "com.docker.network.bridge.enable_icc com.docker.network.bridge.enable_ip_masquerade",     \
    NO_NETWORK_SETTING
#define LOG_DRIVERS                                                                                \
    .words = "json-file local k8s-file none",                                                      \
    REFUSAL(LOG_CONFIGURATION, "writes or connects from the host; use json-file, local or none")
#define LOG_OPTIONS                                                                                \
    .words = "max-size max-file compress mode max-buffer-size tag labels labels-regex env "        \
             "env-regex",                                                                          \
    REFUSAL(LOG_CONFIGURATION, "may name a host file or address; keep to max-size and max-file")
#define IPC_MODES .argument = "none shareable"
#define USER_MODES .argument = "keep-id"
