/* The catalog's entry for each rule. */
#include "policy/rules/entries.h"

static const struct {
    const char *why, *instead;
} reasons[RULE_COUNT] = {
    [RULE_BIND_MOUNT] =
        {"The engine can mount any host path, so a bind would undo the sandbox. A source must be "
         "an absolute path that resolves, links included, inside the project or an extra bind "
         "root.",
         "Copy the files into the project, or use a named volume. The user can add a directory "
         "with `extra-bind-roots` in the policy or `serve --extra-bind-root DIR`."},
    [RULE_PROTECTED_PATH] =
        {"Files such as `.git/hooks` and `.claude/settings.json` run code outside the sandbox, "
         "so containers get them read-only. This request would write one, or has a writable bind "
         "where that cannot be prevented.",
         "Write elsewhere, mount the folder read-only (`:ro`), or mount a folder beside it. The "
         "user can list the path under `writable-paths`."},
    [RULE_HIDDEN_PATH] =
        {"The sandbox's read denials, the policy's `hidden-paths` and every "
         "`.apache-magpie-local` are hidden from the agent, and so from its containers.",
         "Mount or copy another path. If the container needs the file, the user can lift the "
         "denial."},
    [RULE_UNPINNED_BIND] =
        {"A folder inside the project can be swapped for a link after it was checked. Docker "
         "before 26 and Podman before 4.5 cannot be told to stay beneath the project when they "
         "open it.",
         "Mount the project root itself, or upgrade the engine. The user can accept a weaker "
         "check with `unpinned-binds: recheck`."},
    [RULE_BIND_CHANGED] =
        {"The engine looks a bind's source up again at each start and copy. It has moved or "
         "become a link since the container was made, or the container lacks a guard that is "
         "needed now.",
         "Put the directory back and try again, or create the container anew (`docker compose up "
         "--force-recreate`)."},
    [RULE_MOUNT_TYPE] =
        {"Other types of mount (image, overlay, glob, devpts and so on) reach host paths or "
         "shared stores in ways that the gateway cannot check.",
         "Use `bind`, `volume` or `tmpfs`."},
    [RULE_MOUNT_OPTIONS] =
        {"Some options act on the host: `U` changes the owner of the source, `O` writes to other "
         "host paths, `idmap` acts as other users, `dev` opens device files, and `shared` or "
         "`slave` carries mounts across. An option that is not known to be harmless is refused.",
         "Leave the option out. `ro`, `rw`, `z`, `Z`, `nocopy` and the consistency words work, "
         "as do a tmpfs's `size`, `mode`, `uid`, `gid` and `exec`."},
    [RULE_VOLUME_DRIVER] =
        {"Driver options such as `type=none,o=bind,device=/` make a volume out of any host path, "
         "and other drivers are plugins that run on the host.",
         "Use a plain volume, a tmpfs, or a bind mount of a project directory."},
    [RULE_VOLUMES_FROM] =
        {"`--volumes-from` copies another container's mounts, so each of them must pass the same "
         "rules as a mount that is asked for directly.",
         "Name one of this project's containers as `NAME`, `NAME:ro` or `NAME:rw`, or mount the "
         "volumes by name."},
    [RULE_HOST_PATH] =
        {"The field names a file that the engine would read or write on the host, such as a root "
         "file system, an init program, a hosts file or a pid file.",
         "Leave it out. Bring files in with a bind mount or `cp`, and read results with "
         "`inspect` or `logs`."},
    [RULE_PRIVILEGED] =
        {"A privileged container or command can mount the host's disks, and `keep-groups` "
         "carries the user's groups in. The policy cannot allow these.",
         "Leave it out. The user can grant single capabilities and devices with "
         "`allow.capabilities` and `allow.devices`. Run `docker` itself through the gateway "
         "instead of Docker in Docker: a bind of the engine's socket gives the container the "
         "gateway."},
    [RULE_CAP_ADD] =
        {"Capabilities beyond the default set, such as `SYS_ADMIN` or `DAC_READ_SEARCH`, let a "
         "container remount or open the host's files. Adding back a default one after "
         "`--cap-drop ALL` is allowed.",
         "Leave it out, or ask the user to add it to `allow.capabilities`."},
    [RULE_DEVICES] =
        {"A device file can be a whole disk, and device rules and throttles name the host's "
         "devices too.",
         "Leave it out, or ask the user to add the path or CDI name to `allow.devices`. `--gpus "
         "all` needs `nvidia.com/gpu=all`."},
    [RULE_NAMESPACE] =
        {"The host's PID, IPC, UTS, cgroup and user namespaces show its processes and, through "
         "`/proc`, its files. A namespace given by path, or chosen ID mappings, can do the same.",
         "Leave it out, or join one of this project's containers with `container:NAME`. On "
         "Podman, `--userns=keep-id` works."},
    [RULE_NETWORK] =
        {"The host's network exposes its loopback services and abstract sockets. Other drivers, "
         "interface names, routes, public subnets and options for pasta or slirp4netns reach or "
         "change the host's own networking.",
         "Use the default network, `none`, or a bridge network that this project created, and "
         "publish ports with `-p`."},
    [RULE_PUBLISH_ADDRESS] =
        {"A port on an outward address is open to other machines. Ports without an address, or "
         "on `0.0.0.0` or `::`, go to loopback instead; any other address is refused.",
         "Publish on `127.0.0.1`, or ask the user to add the address to "
         "`allow.publish-addresses`."},
    [RULE_SECURITY_OPT] =
        {"These options replace or turn off seccomp, AppArmor, SELinux or the masks over "
         "`/proc`. Podman also reads a seccomp profile from a host path.",
         "Leave it out; `no-new-privileges` works. The user can add an option, as `KEY=VALUE`, "
         "to `allow.security-opts`."},
    [RULE_SYSCTLS] =
        {"A kernel setting outside the container's own namespaces would change the host.",
         "Keep to `net.*`, `fs.mqueue.*`, `kernel.shm*`, `kernel.msg*`, `kernel.sem` and "
         "`kernel.domainname`."},
    [RULE_CGROUP_PARENT] =
        {"Choosing a cgroup, writing its files or running without one escapes the limits that "
         "the host sets.",
         "Leave it out, and use `--memory`, `--cpus` and `--pids-limit`."},
    [RULE_RUNTIME] =
        {"Another runtime, isolation mode or storage option changes what the engine runs on the "
         "host, and the gateway's checks may not hold there.",
         "Leave it out. `runc` and `crun` may be named."},
    [RULE_MASKED_PATHS] =
        {"`MaskedPaths` and `ReadonlyPaths` replace the engine's shields over `/proc` and "
         "`/sys`, and an empty list removes them.",
         "Leave both out or send `null`. The user can add `systempaths=unconfined` to "
         "`allow.security-opts`."},
    [RULE_LOG_CONFIGURATION] =
        {"Log drivers run on the host: they connect from its network, or write to a file of the "
         "client's choice.",
         "Use `json-file`, `local`, `k8s-file` or `none`, with options such as `max-size` and "
         "`max-file`, and read the output with `logs`."},
    [RULE_ANNOTATIONS] =
        {"Annotations reach the runtime, systemd and OCI hooks on the host, and some of them "
         "name host files.",
         "Use labels for your own data. Podman before 4.6 also takes annotations from the image: "
         "rebuild it without them, or upgrade."},
    [RULE_ENV_HOST] =
        {"Podman can fill a container from its own side: the service's variables (`--env-host`, "
         "`-e 'PREFIX*'`), the host's accounts, and secrets that all projects share.",
         "Give each variable as `NAME=value`, or with `--env-file`. Mount a project file in "
         "place of a secret."},
    [RULE_RESOURCE_LIMIT] =
        {"The request is past the policy's `limits` or one of the gateway's own, or it could "
         "starve the host (real-time scheduling, a negative OOM score, no OOM killer).",
         "Ask for less, or remove containers that are no longer needed. The user can raise "
         "`limits`."},
    [RULE_LABEL_CHECK] =
        {"Labels under `org.apache.magpie.` say which project owns an object and what it may do, "
         "so only the gateway sets them. Podman splits a key at `=`, and its auto-update labels "
         "restart services on the host.",
         "Leave the label out or rename it."},
    [RULE_OBJECT_NAME] =
        {"A name beats an ID when an engine looks an object up, so a long name of hex digits "
         "could catch commands meant for another object. Network modes and the names of the "
         "gateway's own objects are reserved too.",
         "Choose another name of letters, digits and `_.-`."},
    [RULE_SHARED_OBJECT] =
        {"The object belongs to the user. The policy's `shared` lets this project use it, but "
         "not change or remove it.",
         "Work on an object of this project's own, or ask the user to make the change."},
    [RULE_EGRESS_REQUIRED] =
        {"The gateway runs with `--egress require`, and nothing listens on the egress proxy's "
         "port.",
         "Ask the user to start the proxy, or to serve with `--egress inject-if-available`."},
    [RULE_IMAGE_REFERENCE] =
        {"The text is not a plain image name. Podman reads prefixes such as `oci:` and `dir:` as "
         "paths on the host, and an engine fetches a URL from the host's network.",
         "Write `[REGISTRY/]NAME[:TAG][@DIGEST]`. Bring an archive in with `load` or `import -`."},
    [RULE_IMAGE_PULL] =
        {"The policy's `images.pull` does not match this image, or the pull would reach a "
         "registry in an unsafe way.",
         "Use an image that it matches, or ask the user to add a pattern to `images.pull`."},
    [RULE_IMAGE_PUSH] =
        {"A push sends data from the host's network, past the sandbox's list of domains, so none "
         "is allowed by default.",
         "Use `save`, or ask the user to add the repository to `allow.push`."},
    [RULE_IMAGE_TAG] =
        {"All projects share one image store. Moving or removing a tag that this project did not "
         "make, or taking an official image's name, could make the user run the agent's image.",
         "Choose a name of the project's own, or ask the user to add a pattern to "
         "`images.writable`."},
    [RULE_DENIED_BUILD_PARAMETER] =
        {"The build option reaches the host's files, network or cgroups, or has the engine fetch "
         "or send something itself.",
         "Leave it out, and put what the build needs into its context."},
    [RULE_BUILD_ENTITLEMENT] =
        {"Entitlements (`network.host`, `security.insecure`, `device`) let a build step out of "
         "its container.",
         "Build without `--allow` and `--network host`."},
    [RULE_BUILD_OWNER] =
        {"BuildKit's builds, history and sessions are engine-wide, and a session's ID is enough "
         "to read its files and secrets. A project reaches only its own.",
         "Name a build that this project started through the gateway."},
    [RULE_CONTAINERFILE] =
        {"Podman builds on the host, where a Containerfile can name host paths, the host's "
         "network or its preprocessor. The file holds such an instruction, or one whose meaning "
         "cannot be worked out beforehand.",
         "Use plain image names and files inside the context, and drop `RUN --network=host` and "
         "`--device`."},
    [RULE_ARCHIVE] =
        {"An entry of the archive lies outside it, or behind one of its own links. Some engines "
         "would follow it out of the directory that they unpack in.",
         "Pack the files again with `tar`, from the folder that holds them."},
    [RULE_ENGINE_FLAW] =
        {"This release of the engine has a known flaw on that route, by which the request could "
         "reach the host, and the gateway cannot neutralise it. `container-gateway doctor` lists "
         "the engine's flaws.",
         "Take the way round that the message names, or ask the user to upgrade the engine. If "
         "the distribution has backported the fix, the user can add the flaw to "
         "`allow.engine-flaws`."},
    [RULE_UNKNOWN_FIELD] =
        {"The gateway cannot tell what a field that it does not know would do. An empty one is "
         "dropped, so newer clients keep working; one with a value is refused.",
         "Leave out the flag that sets it. If it is harmless, the user can add its name or path "
         "to `allow.fields`."},
    [RULE_AMBIGUOUS_FIELD] =
        {"The engine might read the request differently from the gateway: a key is repeated or "
         "not ASCII, a `HostConfig` field stands at the top level, or a value holds a separator "
         "at which Podman splits it.",
         "Send each field once, in its place, and keep commas, colons and quotes out of paths in "
         "the container."},
    [RULE_DENIED_ENDPOINT] =
        {"The route acts on the whole engine or on the host (plugins, swarm, secrets, "
         "checkpoints, system prune), or creates containers past the checks (`kube play`).",
         "Use the commands for single containers, volumes, networks and images. Their `prune` "
         "takes only what is this project's."},
    [RULE_UNKNOWN_ENDPOINT] =
        {"Only routes that the gateway knows are forwarded, and this method and path is not one "
         "of them.",
         "Check the path. A feature newer than the gateway needs a newer gateway."},
    [RULE_DENIED_QUERY] =
        {"The query parameter reaches the host or other projects' objects, or is not known "
         "and the engine is newer than the gateway.",
         "Leave out the flag that sets it."},
    [RULE_API_VERSION] =
        {"Under old API versions an engine reads requests differently, taking host settings on "
         "start, for example.",
         "Unset `DOCKER_API_VERSION`, or upgrade the client."},
    [RULE_MALFORMED] =
        {"The request is not what the route takes: broken JSON, a value of the wrong type, or a "
         "missing or badly formed part.",
         "Correct the part that the message names."},
};

CatalogEntry catalog_rule(Rule rule) {
    return (CatalogEntry){
        .name = rule_name(rule), .cause = reasons[rule].why, .fix = reasons[rule].instead};
}
