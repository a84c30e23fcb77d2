/* The bodies of the Docker-style API, as Docker 20.10 to 29 and Podman 4.3 to 6.1 read them. */
#include "policy/fields/tables.h"

static bool check_then_drop(Walk *walk, Json *value) {
    (void)walk;
    return field_drop(value);
}

const Field health_check_fields[] = {
    {"Test", FIELD_TEXT, SHAPE_LIST},
    {"Interval Timeout StartPeriod StartInterval Retries", FIELD_INTEGER},
    {0},
};

const Field docker_config_fields[] = {
    {"Hostname", FIELD_TEXT, .check = check_alias},
    {"Domainname User Image WorkingDir MacAddress StopSignal", FIELD_TEXT},
    {"AttachStdin AttachStdout AttachStderr Tty OpenStdin StdinOnce ArgsEscaped NetworkDisabled",
     FIELD_BOOL},
    {"StopTimeout", FIELD_INTEGER},
    {"Cmd Entrypoint Shell", FIELD_TEXT, SHAPE_ONE_OR_LIST},
    {"OnBuild", FIELD_TEXT, SHAPE_LIST},
    {"Env", FIELD_TEXT, SHAPE_LIST, .check = check_variable},
    {"Labels", FIELD_TEXT, SHAPE_MAP, .check = check_label},
    {"ExposedPorts", FIELD_OBJECT, SHAPE_MAP},
    {"Volumes", FIELD_OBJECT, SHAPE_MAP, .check = check_mount_path},
    {"Healthcheck", FIELD_OBJECT, .members = health_check_fields},
    {0},
};

static const Field device_request_fields[] = {
    {"Driver", FIELD_TEXT, .words = "cdi nvidia", NO_DEVICE_RULES},
    {"Count", FIELD_INTEGER},
    {"DeviceIDs", FIELD_TEXT, SHAPE_LIST},
    {"Capabilities", FIELD_TEXT, SHAPE_LIST_OF_LISTS,
     .words = "gpu nvidia compute compat32 graphics utility video display", NO_DEVICE_RULES},
    {"Options", FIELD_DENIED, NO_DEVICE_RULES},
    {0},
};

/* What both create and update take. */
static const Field resource_fields[] = {
    {"Memory MemoryReservation MemorySwap MemorySwappiness KernelMemory KernelMemoryTCP NanoCpus "
     "CpuShares CpuPeriod CpuQuota CpuCount CpuPercent PidsLimit BlkioWeight IOMaximumIOps "
     "IOMaximumBandwidth",
     FIELD_INTEGER},
    {"CpusetCpus CpusetMems", FIELD_TEXT},
    {"Ulimits", FIELD_OBJECT, SHAPE_LIST,
     MEMBERS({"Name", FIELD_TEXT}, {"Soft Hard", FIELD_INTEGER})},
    {"RestartPolicy", FIELD_OBJECT,
     MEMBERS({"Name", FIELD_TEXT}, {"MaximumRetryCount", FIELD_INTEGER})},
    {"CgroupParent", FIELD_DENIED, NO_CGROUP},
    {"CpuRealtimePeriod CpuRealtimeRuntime OomKillDisable", FIELD_DENIED, NO_SCHEDULING},
    {"DeviceCgroupRules BlkioWeightDevice BlkioDeviceReadBps BlkioDeviceWriteBps "
     "BlkioDeviceReadIOps BlkioDeviceWriteIOps",
     FIELD_DENIED, NO_DEVICE_RULES},
    {0},
};

const Field docker_update_fields[] = {
    {INLINE(resource_fields)},
    {"Devices DeviceRequests", FIELD_DENIED, NO_DEVICE_RULES},
    {"Init", FIELD_IGNORED}, /* documented, but no engine reads it here */
    {0},
};

static const Field bind_option_fields[] = {
    {"Propagation", FIELD_TEXT, NO_PROPAGATION},
    {"NonRecursive CreateMountpoint ReadOnlyForceRecursive", FIELD_BOOL},
    /* The docker CLI sends this for an older engine. It can only make a bind less strict. */
    {"ReadOnlyNonRecursive", FIELD_IGNORED},
    {0},
};

static const Field volume_option_fields[] = {
    {"NoCopy", FIELD_BOOL},
    {"Labels", FIELD_TEXT, SHAPE_MAP, .check = check_label},
    {"Subpath", FIELD_TEXT, .check = check_sub_path},
    {"DriverConfig", FIELD_OBJECT,
     MEMBERS({"Name", FIELD_TEXT, VOLUME_DRIVERS}, {"Options", FIELD_DENIED, NO_VOLUME_OPTIONS})},
    {0},
};

static const Field mount_fields[] = {
    {"Type Source Target", FIELD_TEXT},
    {"ReadOnly", FIELD_BOOL},
    {"Consistency", FIELD_TEXT, .words = "default consistent cached delegated",
     REFUSAL(MOUNT_OPTIONS, "is not a consistency; leave it out")},
    {"BindOptions", FIELD_OBJECT, .members = bind_option_fields},
    {"VolumeOptions", FIELD_OBJECT, .members = volume_option_fields},
    {"TmpfsOptions", FIELD_OBJECT,
     MEMBERS({"SizeBytes Mode", FIELD_INTEGER},
             {"Options", FIELD_TEXT, SHAPE_LIST_OF_LISTS, .check = check_tmpfs_option})},
    {"ImageOptions ClusterOptions", FIELD_DENIED,
     REFUSAL(MOUNT_TYPE, "belongs to a type of mount that cannot be judged; use bind, volume or "
                         "tmpfs")},
    {0},
};

const Field docker_host_fields[] = {
    {INLINE(resource_fields)},
    {"AutoRemove Init ReadonlyRootfs PublishAllPorts", FIELD_BOOL},
    {"ShmSize Umask", FIELD_INTEGER},
    {"ConsoleSize", FIELD_INTEGER, SHAPE_LIST},
    {"OomScoreAdj", FIELD_INTEGER, .check = check_oom_score},
    /* The client writes this file itself; Podman would delete it on the host. */
    {"ContainerIDFile", FIELD_IGNORED},
    {"LogConfig", FIELD_OBJECT,
     MEMBERS({"Type", FIELD_TEXT, LOG_DRIVERS}, {"Config", FIELD_TEXT, SHAPE_MAP, LOG_OPTIONS})},

    {"Binds", FIELD_TEXT, SHAPE_LIST, .check = check_bind_text},
    {"Mounts", FIELD_OBJECT, SHAPE_LIST, .members = mount_fields, .check = check_mount},
    {"Tmpfs", FIELD_TEXT, SHAPE_MAP, .check = check_tmpfs},
    {"VolumesFrom", FIELD_TEXT, SHAPE_LIST, .check = check_volumes_from},
    {"VolumeDriver", FIELD_TEXT, VOLUME_DRIVERS},

    {"NetworkMode", FIELD_TEXT},
    {"Dns DnsOptions DnsSearch ExtraHosts", FIELD_TEXT, SHAPE_LIST},
    {"Links", FIELD_TEXT, SHAPE_LIST, .check = check_link},
    {"PortBindings", FIELD_OBJECT, SHAPE_MAP_OF_LISTS, MEMBERS({"HostIp HostPort", FIELD_TEXT})},

    {"PidMode UTSMode CgroupnsMode", FIELD_TEXT, .check = check_namespace_text},
    {"IpcMode", FIELD_TEXT, .check = check_namespace_text, IPC_MODES},
    {"UsernsMode", FIELD_TEXT, .check = check_namespace_text, USER_MODES},

    {"Privileged", FIELD_BOOL, .check = check_privileged},
    {"CapAdd", FIELD_TEXT, SHAPE_ONE_OR_LIST, .check = check_capability},
    {"CapDrop", FIELD_TEXT, SHAPE_LIST},
    {"GroupAdd", FIELD_TEXT, SHAPE_LIST, .check = check_group},
    {"SecurityOpt", FIELD_TEXT, SHAPE_LIST, .check = check_security_opt},
    {"MaskedPaths ReadonlyPaths", FIELD_TEXT, SHAPE_LIST},
    {"Sysctls", FIELD_TEXT, SHAPE_MAP, .check = check_sysctl},
    {"Annotations", FIELD_TEXT, SHAPE_MAP, .check = check_annotation},
    {"Devices", FIELD_OBJECT, SHAPE_LIST, .check = check_device_mapping,
     MEMBERS({"PathOnHost PathInContainer CgroupPermissions", FIELD_TEXT})},
    {"DeviceRequests", FIELD_OBJECT, SHAPE_LIST, .members = device_request_fields,
     .check = check_device_request},
    {"Capabilities", FIELD_DENIED,
     REFUSAL(CAP_ADD, "replaces the container's capabilities; use CapAdd and CapDrop")},
    {"Cgroup", FIELD_DENIED, NO_CGROUP},
    {"Runtime", FIELD_TEXT, RUNTIMES},
    {"Isolation", FIELD_TEXT, .words = "default", NO_RUNTIME},
    {"StorageOpt LxcConf", FIELD_DENIED, NO_RUNTIME},
    {0},
};

static const Field endpoint_fields[] = {
    {"IPAMConfig", FIELD_OBJECT,
     MEMBERS({"IPv4Address IPv6Address", FIELD_TEXT}, {"LinkLocalIPs", FIELD_TEXT, SHAPE_LIST})},
    {"Aliases Links", FIELD_TEXT, SHAPE_LIST, .check = check_alias},
    {"IPAddress MacAddress", FIELD_TEXT},
    {"GwPriority", FIELD_INTEGER},
    {"DriverOpts", FIELD_TEXT, SHAPE_MAP, .words = "com.docker.network.endpoint.ifname",
     NO_NETWORK_SETTING},
    /* The engine's to fill in. On Docker, NetworkID would beat the network that was judged. */
    {"NetworkID EndpointID Gateway IPPrefixLen IPv6Gateway GlobalIPv6Address GlobalIPv6PrefixLen "
     "DNSNames",
     FIELD_IGNORED},
    {0},
};

const Field docker_container_fields[] = {
    {INLINE(docker_config_fields)},
    {"HostConfig", FIELD_OBJECT, .members = docker_host_fields, .check = check_masked_paths},
    {"NetworkingConfig", FIELD_OBJECT,
     MEMBERS({"EndpointsConfig", FIELD_OBJECT, SHAPE_MAP, .members = endpoint_fields})},
    /* Libraries repeat their other arguments in the body, where no engine reads them. */
    {"Name Platform AuthConfig PortSpecs abortSignal", FIELD_IGNORED},
    /* docker-py sends this one here too. The engines read the one in HostConfig. */
    {"Runtime", FIELD_TEXT, RUNTIMES, .check = check_then_drop},
    /* Podman's additions. */
    {"UnsetEnv", FIELD_TEXT, SHAPE_LIST},
    {"UnsetEnvAll", FIELD_BOOL},
    {"EnvMerge", FIELD_DENIED, NO_HOST_ENVIRONMENT},
    {0},
};

const Field exec_fields[] = {
    {"User WorkingDir DetachKeys", FIELD_TEXT},
    {"AttachStdin AttachStdout AttachStderr Tty Detach", FIELD_BOOL},
    {"Cmd", FIELD_TEXT, SHAPE_ONE_OR_LIST},
    {"ConsoleSize", FIELD_INTEGER, SHAPE_LIST},
    {"Env", FIELD_TEXT, SHAPE_LIST, .check = check_variable},
    {"Privileged", FIELD_DENIED,
     REFUSAL(PRIVILEGED, "would give the command every capability; leave out --privileged")},
    {"Container containerId abortSignal", FIELD_IGNORED},
    {0},
};

const Field exec_start_fields[] = {
    {"Detach Tty", FIELD_BOOL},
    {"ConsoleSize", FIELD_INTEGER, SHAPE_LIST},
    {"h w", FIELD_INTEGER},
    {"execId hijack stream stdin stdout stderr abortSignal", FIELD_IGNORED},
    {0},
};

const Field docker_volume_fields[] = {
    {"Name", FIELD_TEXT, .check = check_new_name},
    {"Driver", FIELD_TEXT, VOLUME_DRIVERS},
    {"Labels", FIELD_TEXT, SHAPE_MAP, .check = check_label},
    {"DriverOpts ClusterVolumeSpec", FIELD_DENIED, NO_VOLUME_OPTIONS},
    {0},
};

static const Field address_management_fields[] = {
    {"Driver", FIELD_TEXT, .words = "default host-local", NO_NETWORK_SETTING},
    {"Options", FIELD_DENIED, NO_NETWORK_SETTING},
    {"Config", FIELD_OBJECT, SHAPE_LIST,
     MEMBERS({"Subnet", FIELD_TEXT, .check = check_subnet}, {"IPRange Gateway", FIELD_TEXT},
             {"AuxiliaryAddresses", FIELD_TEXT, SHAPE_MAP})},
    {0},
};

const Field docker_network_fields[] = {
    {"Name", FIELD_TEXT, .check = check_new_name},
    {"Driver", FIELD_TEXT, NETWORK_DRIVERS},
    {"Scope", FIELD_TEXT, .words = "local", NO_NETWORK_SETTING},
    {"CheckDuplicate EnableIPv4 EnableIPv6 Internal Attachable", FIELD_BOOL},
    {"IPAM", FIELD_OBJECT, .members = address_management_fields},
    {"Options", FIELD_TEXT, SHAPE_MAP, NETWORK_OPTIONS},
    {"Labels", FIELD_TEXT, SHAPE_MAP, .check = check_label},
    {"Ingress ConfigOnly ConfigFrom", FIELD_DENIED, NO_NETWORK_SETTING},
    {0},
};

const Field docker_connect_fields[] = {
    {"Container", FIELD_TEXT, .check = check_own_container},
    {"EndpointConfig", FIELD_OBJECT, .members = endpoint_fields},
    {0},
};

const Field disconnect_fields[] = {
    {"Container", FIELD_TEXT, .check = check_own_container},
    {"Force", FIELD_BOOL},
    {0},
};

const Field auth_fields[] = {
    {"username password auth email serveraddress identitytoken registrytoken", FIELD_TEXT},
    {0},
};
