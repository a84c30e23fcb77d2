/* Every way of asking for a mount. Each syntax is read into a MountSpec, which is judged once. */
#include "common/base/path.h"
#include "policy/fields/checks.h"

#include <string.h>

/* Options that change nothing outside the container. */
#define PLAIN_OPTIONS "ro rw private rprivate cached delegated consistent"
#define RESTRICTING_OPTIONS "nodev noexec nosuid"
#define TMPFS_OPTIONS                                                                              \
    "defaults exec suid atime noatime diratime nodiratime relatime norelatime strictatime "        \
    "nostrictatime sync async dirsync noswap tmpcopyup notmpcopyup U"

typedef struct {
    const char *source, *target; /* a volume without a source is anonymous */
    Strings options;
    bool make_source;
    const Json *labels;
    bool removed_with_container;
} MountSpec;

static bool has_control(const char *text) {
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == 0x7f)
            return true;
    return false;
}

/* Podman joins a mount's parts into one string, unescaped, and splits that again. */
static bool has_no_separator(Walk *walk, const char *path) {
    return (!strpbrk(path, ",:\"") && !has_control(path)) ||
           field_refuse(walk, RULE_AMBIGUOUS_FIELD, path,
                        "holds a comma, colon, quote or control character, which an engine may "
                        "read as a separator; use a path without");
}

static bool judge_target(Walk *walk, const char **target) {
    if (++walk->mount_count > BODY_MOUNTS_MAX)
        return judge_refuse(walk->judge, RULE_RESOURCE_LIMIT,
                            "the request has more than %d mounts; mount a common parent instead",
                            BODY_MOUNTS_MAX);
    if (!has_no_separator(walk, *target))
        return false;
    const char *clean = path_clean(walk->arena, *target);
    if (*clean != '/' || !clean[1])
        return field_refuse(
            walk, RULE_MALFORMED, *target,
            "cannot be mounted on; give an absolute path in the container, below /");
    *target = clean;
    return true;
}

static bool judge_other_target(Walk *walk, const char **target) {
    if (!judge_target(walk, target))
        return false;
    strings_add(walk->arena, &walk->findings->other_targets, *target);
    return true;
}

static bool refuse_option(Walk *walk, const char *option, const char *kind) {
    /* What follows `=` may be a share's password. */
    const char *name = arena_slice(walk->arena, option, strcspn(option, "="));
    return judge_refuse(walk->judge, RULE_MOUNT_OPTIONS,
                        "the option \"%s\" in %s is not known to be harmless on %s; leave it out",
                        name, field_path(walk), kind);
}

static bool read_bind_options(Walk *walk, const Strings *options, Bind *bind) {
    for (size_t i = 0; i < options->count; i++) {
        const char *option = options->items[i];
        if (text_among(option, "z Z"))
            bind->relabel = *option;
        else if (text_among(option, RESTRICTING_OPTIONS))
            judge_warn(walk->judge, "the option %s is not applied to bind mounts", option);
        else if (!text_among(option, PLAIN_OPTIONS " bind rbind exec nocopy"))
            return refuse_option(walk, option, "a bind mount");
    }
    bind->read_only = strings_have(options, "ro");
    return true;
}

/* Moves @element from the body to the findings. */
static bool judge_bind(Walk *walk, MountSpec *mount, Json *element) {
    if (*mount->source != '/' || has_control(mount->source))
        return field_refuse(walk, RULE_BIND_MOUNT, mount->source,
                            "is not a plain absolute path; give the full path, as in $PWD/data");
    Bind bind = {.source = mount->source,
                 .target = mount->target,
                 .make_source = mount->make_source,
                 .field = walk->keys[walk->depth - 1],
                 .asked = json_clone(walk->arena, element)};
    if (!judge_target(walk, &bind.target) || !read_bind_options(walk, &mount->options, &bind))
        return false;
    if (walk_on_podman(walk) && text_equals(bind.target, "/etc"))
        return field_refuse(
            walk, RULE_BIND_MOUNT, bind.target,
            "as a target has Podman read the source's passwd and group on the host, "
            "following links; mount the files or folders inside it");
    Bind **end = &walk->findings->binds;
    while (*end)
        end = &(*end)->next;
    *end = arena_alloc(walk->arena, sizeof bind);
    if (*end)
        **end = bind;
    return field_drop(element);
}

static bool judge_volume(Walk *walk, MountSpec *mount) {
    bool alters = mount->removed_with_container;
    for (size_t i = 0; i < mount->options.count; i++) {
        const char *option = mount->options.items[i];
        if (text_among(option, "z Z U"))
            alters = true; /* they relabel or chown every file in it */
        else if (!text_among(option,
                             PLAIN_OPTIONS " " RESTRICTING_OPTIONS " exec copy nocopy nocreate"))
            return refuse_option(walk, option, "a volume");
    }
    if (!judge_other_target(walk, &mount->target))
        return false;
    if (!*mount->source) {
        walk->findings->anonymous_volumes = true;
        return true;
    }
    return body_judge_name(walk->judge, OBJECT_VOLUME, mount->source) &&
           walk_refer(walk, (Reference){.kind = OBJECT_VOLUME,
                                        .name = mount->source,
                                        .implicit = !strings_have(&mount->options, "nocreate"),
                                        .owner_only = alters,
                                        .labels = mount->labels});
}

static bool judge_tmpfs_option(Walk *walk, const char *option) {
    Strings parts = strings_split(walk->arena, option, '=');
    if (!*option || text_among(option, PLAIN_OPTIONS " " RESTRICTING_OPTIONS " " TMPFS_OPTIONS) ||
        (parts.count == 2 && text_among(parts.items[0], "size mode uid gid nr_inodes nr_blocks") &&
         text_made_of(parts.items[1], TEXT_ALNUM "%.")))
        return true;
    return refuse_option(walk, option, "a tmpfs");
}

static bool judge_tmpfs(Walk *walk, MountSpec *mount) {
    /* Podman would make the directory that a source names, whatever the type. */
    if (*mount->source && !text_equals(mount->source, "tmpfs"))
        return field_refuse(walk, RULE_MOUNT_OPTIONS, mount->source,
                            "is given as the source of a tmpfs, which has none; leave it out");
    for (size_t i = 0; i < mount->options.count; i++)
        if (!judge_tmpfs_option(walk, mount->options.items[i]))
            return false;
    return judge_other_target(walk, &mount->target);
}

static const char *text_of(const Json *object, const char *key) {
    return json_text_or(json_get(object, key), "");
}

static Strings strings_of(Arena *arena, const Json *list) {
    Strings strings = {0};
    JSON_EACH(item, list)
        strings_add(arena, &strings, item->text);
    return strings;
}

static bool refuse_type(Walk *walk, const char *type) {
    return field_refuse(walk, RULE_MOUNT_TYPE, type,
                        "is not a type of mount that can be judged; use bind, volume or tmpfs");
}

/* [SOURCE:]TARGET[:OPTIONS] */
bool check_bind_text(Walk *walk, Json *value) {
    Strings parts = strings_split(walk->arena, value->text, ':');
    if (parts.count < 1 || parts.count > 3 || !*parts.items[0])
        return field_refuse(
            walk, RULE_MALFORMED, value->text,
            "is not SOURCE:TARGET[:OPTIONS]; for a source with a colon use --mount");
    MountSpec mount = {.source = parts.count > 1 ? parts.items[0] : "",
                       .target = parts.items[parts.count > 1],
                       .make_source = true};
    if (parts.count == 3 && *parts.items[2])
        mount.options = strings_split(walk->arena, parts.items[2], ',');
    if (strchr(mount.source, '/') || *mount.source == '.' || *mount.source == '~')
        return judge_bind(walk, &mount, value);
    return judge_volume(walk, &mount);
}

bool check_mount(Walk *walk, Json *value) {
    const char *type = text_of(value, "Type");
    MountSpec mount = {.source = text_of(value, "Source"),
                       .target = text_of(value, "Target"),
                       .make_source =
                           json_is_true(JSON_AT(value, "BindOptions", "CreateMountpoint")),
                       .labels = JSON_AT(value, "VolumeOptions", "Labels")};
    if (json_is_true(json_get(value, "ReadOnly")))
        strings_add(walk->arena, &mount.options, "ro");
    if (text_equals(type, "bind"))
        return judge_bind(walk, &mount, value);
    if (text_equals(type, "volume"))
        return judge_volume(walk, &mount);
    return text_equals(type, "tmpfs") ? judge_tmpfs(walk, &mount) : refuse_type(walk, type);
}

bool check_oci_mount(Walk *walk, Json *value) {
    const char *type = text_of(value, "type");
    MountSpec mount = {.source = text_of(value, "source"),
                       .target = text_of(value, "destination"),
                       .options = strings_of(walk->arena, json_get(value, "options"))};
    if (text_equals(type, "bind"))
        return judge_bind(walk, &mount, value);
    return text_equals(type, "tmpfs") ? judge_tmpfs(walk, &mount) : refuse_type(walk, type);
}

bool check_named_volume(Walk *walk, Json *value) {
    MountSpec mount = {.source = text_of(value, "Name"),
                       .target = text_of(value, "Dest"),
                       .options = strings_of(walk->arena, json_get(value, "Options")),
                       .removed_with_container = json_is_true(json_get(value, "IsAnonymous"))};
    return judge_volume(walk, &mount);
}

bool check_tmpfs(Walk *walk, Json *value) {
    MountSpec mount = {.source = "",
                       .target = value->key,
                       .options = strings_split(walk->arena, value->text, ',')};
    return judge_tmpfs(walk, &mount);
}

bool check_tmpfs_option(Walk *walk, Json *value) {
    return judge_tmpfs_option(walk, value->text);
}

bool check_mount_path(Walk *walk, Json *value) {
    return has_no_separator(walk, value->key);
}

bool check_sub_path(Walk *walk, Json *value) {
    if (!*value->text)
        return true;
    if (walk_on_podman(walk) && walk->judge->engine->version < VERSION(4, 5, 0))
        return field_refuse(walk, RULE_MOUNT_OPTIONS, value->text,
                            "needs Podman 4.5, which keeps links inside the volume; mount the "
                            "whole volume");
    if (text_starts(arena_format(walk->arena, "%s/", path_clean(walk->arena, value->text)), "../"))
        return field_refuse(walk, RULE_MOUNT_OPTIONS, value->text,
                            "leads out of the volume; name a path inside it");
    return has_no_separator(walk, value->text);
}

/* CONTAINER[:OPTIONS] */
bool check_volumes_from(Walk *walk, Json *value) {
    const char *colon = strchr(value->text, ':');
    if (!*value->text || colon == value->text ||
        (colon && !text_among(colon + 1, "ro rw z ro,z rw,z z,ro z,rw")))
        return field_refuse(walk, RULE_VOLUMES_FROM, value->text,
                            "is not CONTAINER, CONTAINER:ro or CONTAINER:rw; use one of those");
    VolumesFrom **end = &walk->findings->volumes_from;
    while (*end)
        end = &(*end)->next;
    VolumesFrom *from = *end = arena_alloc(walk->arena, sizeof *from);
    if (!from)
        return false;
    from->container = arena_slice(walk->arena, value->text, strcspn(value->text, ":"));
    from->read_only = colon && strstr(colon, "ro");
    field_drop(value);
    return walk_refer(walk, (Reference){.kind = OBJECT_CONTAINER,
                                        .name = from->container,
                                        .slot = &from->container,
                                        .owner_only = true});
}

static bool is_bind_target(const Findings *findings, const char *target) {
    const Bind *bind = NULL;
    LIST_EACH(bind, findings->binds)
        if (text_equals(bind->target, target))
            return true;
    return false;
}

/* docker-py also declares each bind's target in `Volumes`. Once the bind has left the body, that
 * would put an empty volume in its place. */
bool finish_declared_volumes(Walk *walk) {
    Json *declared = json_get(walk->request->body, "Volumes");
    walk->keys[walk->depth++] = "Volumes";
    JSON_EACH(volume, declared) {
        MountSpec mount = {.source = "", .target = path_clean(walk->arena, volume->key)};
        if (is_bind_target(walk->findings, mount.target))
            field_drop(volume);
        else if (!strings_have(&walk->findings->other_targets, mount.target) &&
                 !judge_volume(walk, &mount))
            return false;
    }
    walk->depth--;
    field_sweep(declared);
    return true;
}
