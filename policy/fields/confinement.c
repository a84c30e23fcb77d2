/* What keeps a container's processes in: privilege, capabilities, profiles and kernel settings. */
#include "policy/fields/allowances.h"
#include "policy/fields/checks.h"

#include <ctype.h>
#include <string.h>

#define COMMON_CAPABILITIES                                                                        \
    "CHOWN DAC_OVERRIDE FOWNER FSETID KILL NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID "        \
    "SYS_CHROOT"
#define DOCKER_CAPABILITIES "AUDIT_WRITE NET_RAW"

bool body_refuse_privileged(Judge *judge) {
    return judge_refuse(judge, RULE_PRIVILEGED,
                        "a privileged container can reach all of the host; leave out --privileged, "
                        "and ask the user to add what it needs to allow.capabilities or "
                        "allow.devices in the policy");
}

bool check_privileged(Walk *walk, Json *value) {
    walk->findings->asked_privileged = value->truth;
    value->truth = false;
    return true;
}

static const char *capability_name(Arena *arena, const char *text) {
    char *name = arena_copy(arena, text);
    for (char *at = name; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    const char *bare = text_after(name, "CAP_");
    return bare ? bare : name;
}

bool check_capability(Walk *walk, Json *value) {
    const char *name = capability_name(walk->arena, value->text);
    if (text_among(name, COMMON_CAPABILITIES) ||
        (!walk_on_podman(walk) && text_among(name, DOCKER_CAPABILITIES)))
        return true;
    if (!text_equals(name, "MKNOD"))
        return allowance_require(walk, ALLOW_CAPABILITY, name,
                                 "is more than a container has by default; leave it out");
    if (allowance_claim(walk, ALLOW_CAPABILITY, name)) {
        walk->keeps_mknod = true;
        return true;
    }
    judge_warn(walk->judge, "the capability MKNOD is not added: it could leave device files in "
                            "the project");
    return field_drop(value);
}

void finish_capabilities(Walk *walk) {
    if (walk->keeps_mknod)
        return;
    Json *dropped = json_ensure(walk->arena, walk_host_settings(walk),
                                walk_spell(walk, "CapDrop", "cap_drop"), JSON_ARRAY);
    JSON_EACH(capability, dropped)
        if (text_equals_folded(capability->text, "ALL") || text_equals(capability->text, "MKNOD"))
            return;
    json_push(dropped, json_new_string(walk->arena, "MKNOD"));
}

/* The row's argument is the option's key, for a field that holds only its value. */
bool check_security_opt(Walk *walk, Json *value) {
    if (!*value->text)
        return field_drop(value);
    const char *key = walk->field->argument;
    char *option = key ? arena_format(walk->arena, "%s=%s", key, value->text)
                       : arena_copy(walk->arena, value->text);
    /* Both engines split at a colon only where there is no equals sign. */
    char *colon = strchr(option, '=') ? NULL : strchr(option, ':');
    if (colon)
        *colon = '=';
    if (text_among(option, "no-new-privileges no-new-privileges=true no-new-privileges=1") ||
        (!walk_on_podman(walk) && text_among(option, "seccomp=builtin apparmor=docker-default")))
        return true;
    if (text_equals(option, "no-new-privileges=false"))
        return field_drop(value);
    if (!text_equals(option, "label=disable"))
        return allowance_require(walk, ALLOW_SECURITY_OPT, option,
                                 "changes how the container is confined; leave it out");
    if (allowance_claim(walk, ALLOW_SECURITY_OPT, option))
        return true;
    /* The dev container CLI always asks for it on Podman, and few hosts need it. */
    judge_warn(walk->judge, "label=disable is ignored; if SELinux blocks a bind, add :z to it or "
                            "ask the user to add label=disable to allow.security-opts");
    return field_drop(value);
}

/* Runs on HostConfig: a list replaces the engine's own, so the empty one is the worst. */
bool check_masked_paths(Walk *walk, Json *value) {
    const Json *list = json_get(value, "MaskedPaths");
    if (!list)
        list = json_get(value, "ReadonlyPaths");
    if (!list || allowance_claim(walk, ALLOW_SECURITY_OPT, "systempaths=unconfined"))
        return true;
    return judge_refuse(walk->judge, RULE_MASKED_PATHS,
                        "HostConfig.%s replaces the paths that the engine shields in /proc and "
                        "/sys; leave it out (it is sent for --security-opt systempaths=unconfined)",
                        list->key);
}

bool check_sysctl(Walk *walk, Json *value) {
    const char *name = value->key;
    bool namespaced = text_starts(name, "net.") || text_starts(name, "fs.mqueue.") ||
                      text_among(name, "kernel.domainname kernel.msgmax kernel.msgmnb "
                                       "kernel.msgmni kernel.sem kernel.shmall kernel.shmmax "
                                       "kernel.shmmni kernel.shm_rmid_forced");
    if (namespaced && text_made_of(name, TEXT_ALNUM "._-") && !strstr(name, ".."))
        return true;
    return field_refuse(walk, RULE_SYSCTLS, name,
                        "is not a setting of the container's own namespaces; use only net.*, "
                        "fs.mqueue.* and the kernel's IPC settings");
}

bool check_annotation(Walk *walk, Json *value) {
    /* The podman CLI repeats some flags as annotations. The engine needs none of them, and acts
     * on some: it deletes the host file that cid-file names. */
    if (text_equals(value->key, "io.kubernetes.cri-o.TTY") ||
        text_among(text_after(value->key, "io.podman.annotations."),
                   "apparmor autoremove cid-file cpuset init label memory-nodes pids-limit "
                   "privileged publish-all seccomp userns"))
        return field_drop(value);
    return field_refuse(walk, RULE_ANNOTATIONS, value->key,
                        "would reach the runtime and its hooks on the host; use a label instead");
}

bool image_annotations_reach_runtime(const Walk *walk) {
    return walk_on_podman(walk) && walk->judge->engine->version < VERSION(4, 6, 0);
}

/* Many images have annotations of their own, so only those that something acts on are refused. */
bool image_annotations(Walk *walk, const Json *image) {
    static const char *const active[] = {"run.oci.",    "org.systemd.",   "org.criu.",
                                         "io.podman.",  "io.containers.", "io.kubernetes.",
                                         "module.wasm."};
    if (!image_annotations_reach_runtime(walk))
        return true;
    JSON_EACH(annotation, json_get(image, "Annotations"))
        for (size_t i = 0; i < COUNT(active); i++)
            if (text_starts(annotation->key, active[i]))
                return judge_refuse(
                    walk->judge, RULE_ANNOTATIONS,
                    "the image has the annotation \"%s\", which Podman before 4.6 "
                    "hands to the runtime on the host; build it without, or upgrade",
                    annotation->key);
    return true;
}

bool check_group(Walk *walk, Json *value) {
    return !text_equals(value->text, "keep-groups") ||
           field_refuse(walk, RULE_PRIVILEGED, value->text,
                        "would give the container the user's groups on the host; name the groups "
                        "that it needs by number");
}

/* Podman copies the host file of that name into the container. */
bool check_time_zone(Walk *walk, Json *value) {
    if (!*value->text || (*value->text != '/' && text_made_of(value->text, TEXT_ALNUM "/_+-")))
        return true;
    return field_refuse(walk, RULE_HOST_PATH, value->text,
                        "is not a time zone's name; use one like Europe/Paris, or local");
}
