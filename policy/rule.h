/* The names of the rules. They are public: refusals, the catalog and the audit trail use them. */
#pragma once

#define RULES(X)                                                                                   \
    X(BIND_MOUNT, "bind-mount")                                                                    \
    X(PROTECTED_PATH, "protected-path")                                                            \
    X(HIDDEN_PATH, "hidden-path")                                                                  \
    X(UNPINNED_BIND, "unpinned-bind")                                                              \
    X(BIND_CHANGED, "bind-changed")                                                                \
    X(MOUNT_TYPE, "mount-type")                                                                    \
    X(MOUNT_OPTIONS, "mount-options")                                                              \
    X(VOLUME_DRIVER, "volume-driver")                                                              \
    X(VOLUMES_FROM, "volumes-from")                                                                \
    X(HOST_PATH, "host-path")                                                                      \
    X(PRIVILEGED, "privileged")                                                                    \
    X(CAP_ADD, "cap-add")                                                                          \
    X(DEVICES, "devices")                                                                          \
    X(NAMESPACE, "namespace")                                                                      \
    X(NETWORK, "network")                                                                          \
    X(PUBLISH_ADDRESS, "publish-address")                                                          \
    X(SECURITY_OPT, "security-opt")                                                                \
    X(SYSCTLS, "sysctls")                                                                          \
    X(CGROUP_PARENT, "cgroup-parent")                                                              \
    X(RUNTIME, "runtime")                                                                          \
    X(MASKED_PATHS, "masked-paths")                                                                \
    X(LOG_CONFIGURATION, "log-configuration")                                                      \
    X(ANNOTATIONS, "annotations")                                                                  \
    X(ENV_HOST, "env-host")                                                                        \
    X(RESOURCE_LIMIT, "resource-limit")                                                            \
    X(LABEL_CHECK, "label-check")                                                                  \
    X(OBJECT_NAME, "object-name")                                                                  \
    X(SHARED_OBJECT, "shared-object")                                                              \
    X(EGRESS_REQUIRED, "egress-required")                                                          \
    X(IMAGE_REFERENCE, "image-reference")                                                          \
    X(IMAGE_PULL, "image-pull")                                                                    \
    X(IMAGE_PUSH, "image-push")                                                                    \
    X(IMAGE_TAG, "image-tag")                                                                      \
    X(DENIED_BUILD_PARAMETER, "denied-build-parameter")                                            \
    X(BUILD_ENTITLEMENT, "build-entitlement")                                                      \
    X(BUILD_OWNER, "build-owner")                                                                  \
    X(CONTAINERFILE, "containerfile")                                                              \
    X(ARCHIVE, "archive")                                                                          \
    X(ENGINE_FLAW, "engine-flaw")                                                                  \
    X(UNKNOWN_FIELD, "unknown-field")                                                              \
    X(AMBIGUOUS_FIELD, "ambiguous-field")                                                          \
    X(DENIED_ENDPOINT, "denied-endpoint")                                                          \
    X(UNKNOWN_ENDPOINT, "unknown-endpoint")                                                        \
    X(DENIED_QUERY, "denied-query")                                                                \
    X(API_VERSION, "api-version")                                                                  \
    X(MALFORMED, "malformed")

#define RULE_CONSTANT(constant, name) RULE_##constant,
typedef enum {
    RULE_NONE,
    RULES(RULE_CONSTANT) RULE_COUNT
} Rule;

#define CATALOG_LINK                                                                               \
    "docs/setup/sandbox-troubleshooting.md#docker--podman-command-fails-with-a-socket-error"

/* NULL for RULE_NONE. */
const char *rule_name(Rule rule);
