/* The bodies of Podman's own API, 4.3 to 6.1. */
#include "policy/fields/tables.h"

#define HOSTS_FILES .words = "image none", NO_HOST_PATH
#define HEALTH_LOGS .words = "local events_logger", NO_HOST_PATH
#define NO_ID_MAPPINGS                                                                             \
    REFUSAL(NAMESPACE, "chooses IDs of the host; leave it out, or use --userns=keep-id")

static const Field namespace_fields[] = {
    {"nsmode value", FIELD_TEXT},
    {0},
};

static const Field rlimit_fields[] = {
    {"type", FIELD_TEXT},
    {"soft hard", FIELD_INTEGER},
    {0},
};

static const Field resource_fields[] = {
    {"memory", FIELD_OBJECT,
     MEMBERS({"limit reservation swap kernel kernelTCP swappiness", FIELD_INTEGER},
             {"useHierarchy checkBeforeUpdate", FIELD_BOOL},
             {"disableOOMKiller", FIELD_DENIED, NO_SCHEDULING})},
    {"cpu", FIELD_OBJECT,
     MEMBERS({"shares quota period idle", FIELD_INTEGER}, {"cpus mems", FIELD_TEXT},
             {"realtimeRuntime realtimePeriod burst", FIELD_DENIED, NO_SCHEDULING})},
    {"pids", FIELD_OBJECT, MEMBERS({"limit", FIELD_INTEGER})},
    {"blockIO", FIELD_OBJECT,
     MEMBERS({"weight leafWeight", FIELD_INTEGER},
             {"weightDevice throttleReadBpsDevice throttleWriteBpsDevice throttleReadIOPSDevice "
              "throttleWriteIOPSDevice",
              FIELD_DENIED, NO_DEVICE_RULES})},
    {"devices rdma", FIELD_DENIED, NO_DEVICE_RULES},
    {"unified hugepageLimits network", FIELD_DENIED, NO_CGROUP},
    {0},
};

static const Field oci_mount_fields[] = {
    {"type source destination", FIELD_TEXT},
    {"options", FIELD_TEXT, SHAPE_LIST},
    {"uidMappings gidMappings", FIELD_DENIED,
     REFUSAL(MOUNT_OPTIONS,
             "would let the container act as other users of the host; leave it out")},
    {0},
};

static const Field named_volume_fields[] = {
    {"Name Dest", FIELD_TEXT},
    {"Options", FIELD_TEXT, SHAPE_LIST},
    {"IsAnonymous", FIELD_BOOL},
    {"SubPath", FIELD_TEXT, .check = check_sub_path},
    {0},
};

static const Field attachment_fields[] = {
    {"static_ips", FIELD_TEXT, SHAPE_LIST},
    {"aliases", FIELD_TEXT, SHAPE_LIST, .check = check_alias},
    {"static_mac interface_name", FIELD_TEXT},
    {"options", FIELD_DENIED, NO_NETWORK_SETTING},
    {0},
};

/* What containers and pods have in common: a pod hands these to its infra container. */
static const Field common_fields[] = {
    {"name", FIELD_TEXT, .check = check_new_name},
    {"hostname", FIELD_TEXT, .check = check_alias},
    {"restart_policy", FIELD_TEXT},
    {"restart_tries shm_size shm_size_systemd", FIELD_INTEGER},
    {"labels", FIELD_TEXT, SHAPE_MAP, .check = check_label},
    {"sysctl", FIELD_TEXT, SHAPE_MAP, .check = check_sysctl},
    {"resource_limits", FIELD_OBJECT, .members = resource_fields},
    {"cgroup_parent", FIELD_DENIED, NO_CGROUP},
    {"throttleReadBpsDevice", FIELD_DENIED, NO_DEVICE_RULES},
    /* Podman 4 repeats resource_limits in these. */
    {"cpu_period cpu_quota", FIELD_IGNORED},
    /* `podman generate systemd --new` would run this command line on the host. */
    {"containerCreateCommand pod_create_command", FIELD_IGNORED},

    {"mounts", FIELD_OBJECT, SHAPE_LIST, .members = oci_mount_fields, .check = check_oci_mount},
    {"volumes", FIELD_OBJECT, SHAPE_LIST, .members = named_volume_fields,
     .check = check_named_volume},
    {"volumes_from", FIELD_TEXT, SHAPE_LIST, .check = check_volumes_from},
    {"overlay_volumes image_volumes artifact_volumes", FIELD_DENIED,
     REFUSAL(MOUNT_TYPE, "is a type of mount that cannot be judged; use bind, volume or tmpfs")},

    {"netns", FIELD_OBJECT, .members = namespace_fields},
    {"Networks", FIELD_OBJECT, SHAPE_MAP, .members = attachment_fields},
    {"portmappings", FIELD_OBJECT, SHAPE_LIST,
     MEMBERS({"host_ip protocol", FIELD_TEXT}, {"container_port host_port range", FIELD_INTEGER})},
    {"dns_server dns_search dns_option hostadd", FIELD_TEXT, SHAPE_LIST},
    {"network_options", FIELD_DENIED, NO_NETWORK_SETTING},
    {"cni_networks", FIELD_DENIED, REFUSAL(NETWORK, "is obsolete; name networks in Networks")},
    /* It names the keys of Networks, which become IDs. */
    {"networkOrder", FIELD_IGNORED},

    {"pidns utsns", FIELD_OBJECT, .members = namespace_fields, .check = check_namespace_object},
    {"ipcns", FIELD_OBJECT, .members = namespace_fields, .check = check_namespace_object,
     IPC_MODES},
    {"userns", FIELD_OBJECT, .members = namespace_fields, .check = check_namespace_object,
     USER_MODES},
    {"idmappings", FIELD_OBJECT,
     MEMBERS({"HostUIDMapping HostGIDMapping", FIELD_BOOL},
             {"UIDMap GIDMap AutoUserNs AutoUserNsOpts", FIELD_DENIED, NO_ID_MAPPINGS})},
    {0},
};

static const Field log_fields[] = {
    {"driver", FIELD_TEXT, LOG_DRIVERS},
    {"size", FIELD_INTEGER},
    {"options", FIELD_TEXT, SHAPE_MAP, LOG_OPTIONS},
    {"path labels", FIELD_DENIED,
     REFUSAL(LOG_CONFIGURATION, "writes to the host's files or journal; leave it out")},
    {0},
};

const Field libpod_container_fields[] = {
    {INLINE(common_fields)},
    {"image raw_image_name image_os image_arch image_variant user work_dir umask passwd_entry "
     "group_entry init_container_type",
     FIELD_TEXT},
    {"terminal stdin remove init volatile create_working_dir manage_password no_new_privileges "
     "read_only_filesystem read_write_tmpfs publish_image_ports use_image_resolve_conf "
     "use_image_hostname use_image_hosts unsetenvall httpproxy",
     FIELD_BOOL},
    {"stop_signal stop_timeout timeout health_check_on_failure_action healthMaxLogCount "
     "healthMaxLogSize",
     FIELD_INTEGER},
    {"entrypoint command unsetenv cap_drop mask", FIELD_TEXT, SHAPE_LIST},
    {"env expose", FIELD_TEXT, SHAPE_MAP},
    {"r_limits", FIELD_OBJECT, SHAPE_LIST, .members = rlimit_fields},
    {"personality", FIELD_OBJECT,
     MEMBERS({"domain", FIELD_TEXT}, {"flags", FIELD_TEXT, SHAPE_LIST})},
    {"healthconfig", FIELD_OBJECT, .members = health_check_fields},
    {"startupHealthConfig", FIELD_OBJECT,
     MEMBERS({INLINE(health_check_fields)}, {"Successes", FIELD_INTEGER})},
    {"pod", FIELD_TEXT, .check = check_own_pod},
    {"dependencyContainers", FIELD_TEXT, SHAPE_LIST, .check = check_own_container},
    {"oom_score_adj", FIELD_INTEGER, .check = check_oom_score},
    {"log_configuration", FIELD_OBJECT, .members = log_fields},
    /* The CLI's default would pass the service's notify socket in; finish sets `ignore`. */
    {"sdnotifyMode", FIELD_TEXT},

    {"env_host envmerge secret_env secrets hostusers", FIELD_DENIED, NO_HOST_ENVIRONMENT},
    {"rootfs rootfs_overlay rootfs_mapping init_path conmon_pid_file chroot_directories",
     FIELD_DENIED, NO_HOST_PATH},
    {"base_hosts_file", FIELD_TEXT, HOSTS_FILES},
    {"healthLogDestination", FIELD_TEXT, HEALTH_LOGS},
    {"timezone", FIELD_TEXT, .check = check_time_zone},
    {"image_volume_mode", FIELD_TEXT, .words = "anonymous bind tmpfs ignore",
     REFUSAL(MOUNT_TYPE, "is not a mode for an image's volumes; use anonymous, tmpfs or ignore")},
    {"rootfs_propagation", FIELD_TEXT, NO_PROPAGATION},
    {"removeImage", FIELD_DENIED,
     REFUSAL(IMAGE_TAG, "would delete an image that others may use; leave out --rmi")},

    {"privileged", FIELD_BOOL, .check = check_privileged},
    {"cap_add", FIELD_TEXT, SHAPE_LIST, .check = check_capability},
    {"groups", FIELD_TEXT, SHAPE_LIST, .check = check_group},
    {"selinux_opts", FIELD_TEXT, SHAPE_LIST, .check = check_security_opt, .argument = "label"},
    {"apparmor_profile", FIELD_TEXT, .check = check_security_opt, .argument = "apparmor"},
    {"seccomp_profile_path", FIELD_TEXT, .check = check_security_opt, .argument = "seccomp"},
    {"unmask", FIELD_TEXT, SHAPE_LIST, .check = check_security_opt, .argument = "unmask"},
    {"procfs_opts", FIELD_TEXT, SHAPE_LIST, .check = check_security_opt, .argument = "proc-opts"},
    {"seccomp_policy", FIELD_TEXT, .words = "default",
     REFUSAL(SECURITY_OPT, "lets the image choose its own filter; leave it out")},
    {"label_nested", FIELD_DENIED,
     REFUSAL(SECURITY_OPT, "opens the host's SELinux state; leave it out")},
    {"annotations", FIELD_TEXT, SHAPE_MAP, .check = check_annotation},
    {"cgroupns", FIELD_OBJECT, .members = namespace_fields, .check = check_namespace_object},
    {"namespace", FIELD_DENIED, REFUSAL(NAMESPACE, "would hide the container; leave it out")},

    {"devices", FIELD_OBJECT, SHAPE_LIST,
     MEMBERS({"path", FIELD_TEXT, .check = check_device_text},
             {"type major minor fileMode uid gid", FIELD_DENIED, NO_DEVICE_RULES})},
    {"gpus", FIELD_TEXT, SHAPE_LIST, .check = check_gpu},
    {"device_cgroup_rule devices_from host_device_list weightDevice throttleWriteBpsDevice "
     "throttleReadIOPSDevice throttleWriteIOPSDevice",
     FIELD_DENIED, NO_DEVICE_RULES},
    {"cgroups_mode", FIELD_TEXT, .words = "enabled", NO_CGROUP},
    {"systemd", FIELD_TEXT, .words = "true false", NO_CGROUP},
    {"unified intelRdt", FIELD_DENIED, NO_CGROUP},
    {"oci_runtime", FIELD_TEXT, RUNTIMES},
    {"storage_opts", FIELD_DENIED, NO_RUNTIME},
    {0},
};

const Field libpod_pod_fields[] = {
    {INLINE(common_fields)},
    {"exit_policy", FIELD_TEXT},
    {"no_infra share_parent no_manage_resolv_conf no_manage_hostname no_manage_hosts", FIELD_BOOL},
    {"shared_namespaces", FIELD_TEXT, SHAPE_LIST, .words = "cgroup ipc net none pid user uts",
     REFUSAL(NAMESPACE, "is not a namespace that a pod can share; leave it out")},
    {"infra_name", FIELD_TEXT, .check = check_infra_name},
    {"infra_image infra_command", FIELD_DENIED,
     REFUSAL(IMAGE_REFERENCE, "would run an image that the gateway has not judged; use the "
                              "default infra container")},
    {"infra_conmon_pid_file", FIELD_DENIED, NO_HOST_PATH},
    {"hostsFile", FIELD_TEXT, HOSTS_FILES},
    {"pod_devices", FIELD_TEXT, SHAPE_LIST, .check = check_device_text},
    {"security_opt", FIELD_TEXT, SHAPE_LIST, .check = check_security_opt},
    {"serviceContainerID", FIELD_DENIED, NO_RUNTIME},
    {0},
};

const Field libpod_update_fields[] = {
    {INLINE(resource_fields)},
    {"health_cmd health_interval health_timeout health_start_period health_on_failure "
     "health_startup_cmd health_startup_interval health_startup_timeout",
     FIELD_TEXT},
    {"health_retries health_startup_retries health_startup_success health_max_log_size "
     "health_max_log_count",
     FIELD_INTEGER},
    {"no_healthcheck", FIELD_BOOL},
    {"health_log_destination", FIELD_TEXT, HEALTH_LOGS},
    {"Env", FIELD_TEXT, SHAPE_LIST, .check = check_variable},
    {"UnsetEnv", FIELD_TEXT, SHAPE_LIST},
    {"r_limits", FIELD_OBJECT, SHAPE_LIST, .members = rlimit_fields},
    {"BlkIOWeightDevice DeviceReadBPs DeviceReadIOPs DeviceWriteBPs DeviceWriteIOPs", FIELD_DENIED,
     NO_DEVICE_RULES},
    {0},
};

const Field libpod_volume_fields[] = {
    {"Name", FIELD_TEXT, .check = check_new_name},
    {"Driver", FIELD_TEXT, VOLUME_DRIVERS},
    {"Label Labels", FIELD_TEXT, SHAPE_MAP, .check = check_label},
    {"IgnoreIfExists", FIELD_BOOL},
    {"UID GID", FIELD_INTEGER},
    {"Options", FIELD_DENIED, NO_VOLUME_OPTIONS},
    {0},
};

static const Field subnet_fields[] = {
    {"subnet", FIELD_TEXT, .check = check_subnet},
    {"gateway", FIELD_TEXT},
    {"lease_range", FIELD_OBJECT, MEMBERS({"start_ip end_ip", FIELD_TEXT})},
    {0},
};

const Field libpod_network_fields[] = {
    {"name", FIELD_TEXT, .check = check_new_name},
    {"driver", FIELD_TEXT, NETWORK_DRIVERS},
    {"ipv6_enabled internal dns_enabled", FIELD_BOOL},
    {"subnets", FIELD_OBJECT, SHAPE_LIST, .members = subnet_fields},
    {"network_dns_servers", FIELD_TEXT, SHAPE_LIST},
    {"labels", FIELD_TEXT, SHAPE_MAP, .check = check_label},
    {"options", FIELD_TEXT, SHAPE_MAP, NETWORK_OPTIONS},
    {"ipam_options", FIELD_OBJECT,
     MEMBERS({"driver", FIELD_TEXT, .words = "host-local", NO_NETWORK_SETTING})},
    {"network_interface routes", FIELD_DENIED, NO_NETWORK_SETTING},
    {"id created", FIELD_IGNORED},
    {0},
};

const Field libpod_network_update_fields[] = {
    {"adddnsservers removednsservers", FIELD_TEXT, SHAPE_LIST},
    {0},
};

const Field libpod_connect_fields[] = {
    {"container", FIELD_TEXT, .check = check_own_container},
    {INLINE(attachment_fields)},
    {0},
};

const Field libpod_exec_remove_fields[] = {
    {"Force", FIELD_BOOL},
    {0},
};
