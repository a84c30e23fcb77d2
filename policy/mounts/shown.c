/* Takes the gateway's mounts out of a reply, and puts the client's binds back. */
#include "policy/mounts/label.h"

#include "common/base/path.h"

#include <string.h>

typedef struct {
    Arena *arena;
    const Plan *plan;
} Showing;

static bool is_ours(const Plan *plan, const char *target) {
    if (!target)
        return false;
    const Mount *mount;
    LIST_EACH(mount, plan->first) {
        bool added = mount->role >= ROLE_PARENT && mount->role <= ROLE_MASK;
        if ((added || mount->source) && text_equals(mount->target, target))
            return true;
    }
    return path_under(target, PRIVATE_TARGET) != NULL;
}

static bool keep_mount(Json *entry, void *data) {
    const Showing *showing = data;
    const char *target = json_text_or(json_get(entry, "Destination"), json_text(entry));
    return !is_ours(showing->plan, json_text_or(json_get(entry, "Target"), target));
}

/* SOURCE:TARGET[:OPTIONS]. The target of a guard may itself hold colons. */
static bool keep_bind(Json *entry, void *data) {
    const Showing *showing = data;
    const char *text = json_text_or(entry, ""), *start = strstr(text, ":/");
    if (!start)
        return true;
    const char *end = strrchr(++start, ':');
    return !is_ours(showing->plan, start) &&
           !(end &&
             is_ours(showing->plan, arena_slice(showing->arena, start, (size_t)(end - start))));
}

static const char *mode_of(const Mount *mount) {
    const char *text = json_text_or(mount->asked, ""), *target = strchr(text, ':');
    const char *options = target ? strchr(target + 1, ':') : NULL;
    return options ? options + 1 : "";
}

static Json *mount_point(Arena *arena, const Mount *mount) {
    Json *point = json_new(arena, JSON_OBJECT);
    json_set_string(arena, point, "Type", "bind");
    json_set_string(arena, point, "Source", path_clean(arena, mount->source));
    json_set_string(arena, point, "Destination", mount->target);
    json_set_string(arena, point, "Mode", mode_of(mount));
    json_set(point, "RW", json_new_bool(arena, !mount->read_only));
    json_set_string(arena, point, "Propagation", "rprivate");
    return point;
}

static void show_in_host_config(Arena *arena, Json *host, const Mount *mount, bool in_binds) {
    if (text_equals(mount->field, "Binds") || (mount->field && !in_binds))
        json_push(json_ensure(arena, host, mount->field, JSON_ARRAY),
                  json_clone(arena, mount->asked));
    else if (in_binds)
        json_push(
            json_ensure(arena, host, "Binds", JSON_ARRAY),
            json_new_string(arena, arena_format(arena, "%s:%s:%s,rprivate,rbind", mount->source,
                                                mount->target, mount->read_only ? "ro" : "rw")));
}

void label_show_as_asked(Arena *arena, Json *container, bool mounts_in_binds) {
    const char *label = label_of(container);
    Plan plan;
    if (!label || !label_decode(arena, label, &plan))
        return;
    json_remove(JSON_AT(container, "Config", "Labels"), LABEL_BINDS);
    json_remove(json_get(container, "Labels"), LABEL_BINDS);
    /* A pod's infra container has the pod's label, but none of the mounts. */
    if (!plan.hold && plan_needs_hold(&plan))
        return;
    Showing showing = {arena, &plan};
    Json *host = json_get(container, "Config") ? json_get(container, "HostConfig") : NULL;
    bool targets_only = !json_get(container, "Config") && json_get(container, "IsInfra");
    Json *points = json_ensure(arena, container, "Mounts", JSON_ARRAY);
    json_filter(points, keep_mount, &showing);
    json_filter(json_get(host, "Mounts"), keep_mount, &showing);
    json_filter(json_get(host, "Binds"), keep_bind, &showing);
    if (json_is_empty(json_get(host, "Mounts")))
        json_remove(host, "Mounts");
    json_remove(JSON_AT(container, "Config", "Annotations"), "io.podman.annotations.volumes-from");
    json_remove(json_get(host, "Annotations"), "io.podman.annotations.volumes-from");
    json_set(host, "VolumesFrom",
             plan.volumes_from ? json_clone(arena, plan.volumes_from) : json_new(arena, JSON_NULL));
    const Mount *mount;
    LIST_EACH(mount, plan.first) {
        if (!mount->source)
            continue;
        json_push(points,
                  targets_only ? json_new_string(arena, mount->target) : mount_point(arena, mount));
        show_in_host_config(arena, host, mount, mounts_in_binds);
    }
}
