/* The rules that the field tables point at. A check_ function judges one value as the walk meets
 * it; a finish_ function runs afterwards, on the whole body in canonical spelling. */
#pragma once

#include "policy/fields/walk.h"

/* confinement.c */
FieldCheck check_privileged, check_capability, check_security_opt, check_masked_paths, check_sysctl,
    check_annotation, check_group, check_time_zone;
void finish_capabilities(Walk *walk);
bool image_annotations_reach_runtime(const Walk *walk);
bool image_annotations(Walk *walk, const Json *image);

/* devices.c */
FieldCheck check_device_mapping, check_device_request, check_device_text, check_gpu;

/* environment.c */
FieldCheck check_variable;
void finish_environment(Walk *walk);
bool image_environment(Walk *walk, const Json *image);

/* labels.c */
FieldCheck check_label;
void finish_labels(Walk *walk, const char *key);
void finish_commit_labels(Walk *walk);
bool image_labels(Walk *walk, const Json *image);

/* limits.c */
FieldCheck check_oom_score;
bool finish_limits(Walk *walk);

/* mounts.c */
FieldCheck check_bind_text, check_mount, check_oci_mount, check_named_volume, check_tmpfs,
    check_tmpfs_option, check_mount_path, check_sub_path, check_volumes_from;
bool finish_declared_volumes(Walk *walk);

/* names.c */
FieldCheck check_new_name, check_infra_name, check_own_container, check_own_pod;
/* Whether both engines take @name for an object's, and never for a path, list or pattern. */
bool name_is_plain(const char *name);

/* namespaces.c */
FieldCheck check_namespace_text, check_namespace_object;

/* networks.c */
FieldCheck check_link, check_alias, check_subnet;
bool finish_docker_networks(Walk *walk);
bool finish_libpod_networks(Walk *walk);
bool pod_networks(Walk *walk, const Json *pod);

/* ports.c */
bool finish_ports(Walk *walk);
bool image_ports(Walk *walk, const Json *image);

/* tmpfs.c: with @inherits_binds, there may be binds at places that the findings do not show. */
void finish_tmpfs(Walk *walk, bool inherits_binds);
