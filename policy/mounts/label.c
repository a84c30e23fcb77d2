#include "policy/mounts/label.h"

#include "common/base/path.h"

#include <string.h>

enum {
    LABEL_VERSION = 1
};

static const char *const role_names[ROLE_COUNT] = {
    [ROLE_BIND] = "bind",     [ROLE_SOCKET] = "socket", [ROLE_SYSTEM] = "system",
    [ROLE_VOLUME] = "volume", [ROLE_TMPFS] = "tmpfs",   [ROLE_PARENT] = "parent",
    [ROLE_GUARD] = "guard",   [ROLE_MASK] = "mask",     [ROLE_POINT] = "point",
    [ROLE_COVER] = "cover",   [ROLE_ABSENT] = "absent",
};

static const struct {
    const char *key;
    size_t offset;
} flags[] = {
    {"directory", offsetof(Mount, directory)},     {"read-only", offsetof(Mount, read_only)},
    {"required", offsetof(Mount, required)},       {"guarded", offsetof(Mount, guarded)},
    {"make-source", offsetof(Mount, make_source)},
};

static void set_if(Arena *arena, Json *object, const char *key, const char *text) {
    if (text)
        json_set_string(arena, object, key, text);
}

static Json *encode_mount(Arena *arena, const Mount *mount) {
    Json *entry = json_new(arena, JSON_OBJECT);
    set_if(arena, entry, "role", role_names[mount->role]);
    set_if(arena, entry, "target", mount->target);
    set_if(arena, entry, "path", mount->path);
    set_if(arena, entry, "root", mount->role == ROLE_BIND ? mount->root : NULL);
    set_if(arena, entry, "source", mount->source);
    set_if(arena, entry, "field", mount->field);
    set_if(arena, entry, "relabel", mount->relabel ? arena_slice(arena, &mount->relabel, 1) : NULL);
    if (mount->asked)
        json_set(entry, "asked", json_clone(arena, mount->asked));
    for (size_t i = 0; i < COUNT(flags); i++)
        if (*(const bool *)((const char *)mount + flags[i].offset))
            json_set(entry, flags[i].key, json_new_bool(arena, true));
    return entry;
}

const char *label_encode(Arena *arena, const Plan *plan) {
    Json *label = json_new(arena, JSON_OBJECT);
    json_set(label, "version", json_new_integer(arena, LABEL_VERSION));
    set_if(arena, label, "hold", plan->hold);
    if (plan->volumes_from)
        json_set(label, "volumes-from", json_clone(arena, plan->volumes_from));
    Json *mounts = json_ensure(arena, label, "mounts", JSON_ARRAY);
    const Mount *mount;
    LIST_EACH(mount, plan->first)
        json_push(mounts, encode_mount(arena, mount));
    return json_encode(arena, label);
}

static bool is_clean(Arena *arena, const char *path) {
    return text_starts(path, "/") && text_equals(path, path_clean(arena, path));
}

/* A mount that the gateway added gets the root of the bind around it. So a forged label cannot
 * place it elsewhere. */
static bool find_root(const Plan *plan, Mount *mount) {
    const Mount *bind;
    LIST_EACH(bind, plan->first) {
        const char *rest = bind->role == ROLE_BIND ? path_under(mount->path, bind->path) : NULL;
        if (rest && *rest && text_equals(rest, path_under(mount->target, bind->target))) {
            mount->root = bind->root;
            return true;
        }
    }
    return false;
}

static bool decode_mount(Arena *arena, const Json *entry, Plan *plan) {
    const char *relabel = json_text(json_get(entry, "relabel"));
    Mount mount = {.target = json_text(json_get(entry, "target")),
                   .path = json_text(json_get(entry, "path")),
                   .source = json_text(json_get(entry, "source")),
                   .field = json_text(json_get(entry, "field")),
                   .asked = json_get(entry, "asked"),
                   .relabel = (char)(text_among(relabel, "z Z") ? *relabel : 0)};
    while (mount.role < ROLE_COUNT &&
           !text_equals(json_text(json_get(entry, "role")), role_names[mount.role]))
        mount.role++;
    for (size_t i = 0; i < COUNT(flags); i++)
        *(bool *)((char *)&mount + flags[i].offset) = json_is_true(json_get(entry, flags[i].key));
    bool sound = mount.role < ROLE_COUNT && is_clean(arena, mount.target);
    if (mount.role == ROLE_BIND) {
        mount.root = json_text(json_get(entry, "root"));
        sound = sound && mount.source && is_clean(arena, mount.path) &&
                is_clean(arena, mount.root) && path_under(mount.path, mount.root);
    } else if (mount.role == ROLE_SOCKET) {
        sound = sound && mount.source && text_among(mount.path, "docker.sock podman.sock");
    } else if (mount.role == ROLE_SYSTEM) {
        sound = sound && mount.source && plan_is_system_file(mount.path);
    } else if (!mount_is_asked(&mount)) {
        sound = sound && is_clean(arena, mount.path) && find_root(plan, &mount);
    }
    return sound && plan->count < PLAN_MOUNTS_MAX && plan_add(arena, plan, &mount);
}

bool label_decode(Arena *arena, const char *label, Plan *plan) {
    const char *problem = NULL;
    const Json *value = json_parse(arena, bytes_of(label), &problem);
    *plan = (Plan){.hold = json_text(json_get(value, "hold")),
                   .volumes_from = json_get(value, "volumes-from")};
    if (json_integer_or(json_get(value, "version"), 0) != LABEL_VERSION)
        return false;
    if (plan->hold &&
        !(text_made_of(plan->hold, TEXT_HEX) && strlen(plan->hold) == HOLD_KEY_LENGTH))
        return false;
    JSON_EACH(entry, json_get(value, "mounts"))
        if (!decode_mount(arena, entry, plan))
            return false;
    return !arena->failed;
}

const char *label_of(const Json *object) {
    const char *label = json_text(JSON_AT(object, "Config", "Labels", LABEL_BINDS));
    if (!label)
        label = json_text(JSON_AT(object, "Labels", LABEL_BINDS));
    return label && *label ? label : NULL;
}
