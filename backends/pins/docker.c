/* Docker pins a sub-path of a volume: each root gets a hidden volume that binds it. */
#include "backends/pins/engines.h"
#include "common/base/path.h"
#include "policy/fields/findings.h"

#include <inttypes.h>

static const char *volume_name(const Pinning *pinning, const char *root) {
    return arena_format(pinning->judge->arena, INTERNAL_NAME_PREFIX "%s-%016" PRIx64,
                        pinning->judge->project->id, text_hash(root));
}

/* Asked at each create, since Docker would make an empty volume in place of a missing one. */
static bool ensure_volume(Pinning *pinning, const char *root) {
    Arena *arena = pinning->judge->arena;
    const char *name = volume_name(pinning, root);
    Json *body = json_new(arena, JSON_OBJECT);
    json_set_string(arena, body, "Name", name);
    json_set_string(arena, body, "Driver", "local");
    json_set(body, "Labels", pinning_labels(pinning));
    Json *options = json_ensure(arena, body, "DriverOpts", JSON_OBJECT);
    json_set_string(arena, options, "type", "none");
    json_set_string(arena, options, "o", "bind");
    json_set_string(arena, options, "device", root);
    const Json *volume =
        pinning_ask(pinning, "make the volume that pins binds", "POST", "/volumes/create", body);
    if (!volume)
        return false;
    JSON_EACH(option, options)
        if (!text_equals(json_text(JSON_AT(volume, "Options", option->key)), option->text))
            return judge_fail(pinning->judge, 409,
                              "the volume %s is not the gateway's own; remove it and try again",
                              name);
    return true;
}

static Json *mount_for(const Pinning *pinning, const Pin *pin, bool pinned) {
    Arena *arena = pinning->judge->arena;
    Json *mount = json_new(arena, JSON_OBJECT);
    json_set_string(arena, mount, "Type", pinned ? "volume" : "bind");
    json_set_string(arena, mount, "Source",
                    pinned ? volume_name(pinning, pin->root)
                           : path_join(arena, pin->root, pin->sub_path));
    json_set_string(arena, mount, "Target", pin->target);
    json_set(mount, "ReadOnly", json_new_bool(arena, pin->read_only));
    if (pinned) {
        Json *options = json_ensure(arena, mount, "VolumeOptions", JSON_OBJECT);
        /* Else an empty directory is chowned, and filled from the image. */
        json_set(options, "NoCopy", json_new_bool(arena, true));
        json_set_string(arena, options, "Subpath", pin->sub_path);
    }
    return mount;
}

bool docker_add_pins(Pinning *pinning, Request *request, const Pin *pins) {
    Arena *arena = pinning->judge->arena;
    Strings ensured = {0};
    const Pin *pin;
    LIST_EACH(pin, pins) {
        bool pinned = *pin->sub_path && pins_supported(&pinning->engine->traits);
        if (pinned && !strings_have(&ensured, pin->root)) {
            if (!ensure_volume(pinning, pin->root))
                return false;
            strings_add(arena, &ensured, pin->root);
        }
        /* Only the older form can ask for a relabel. A volume is relabelled unasked. */
        if (pin->relabel && !pinned)
            json_push(
                host_config_list(arena, request, "Binds"),
                json_new_string(arena, arena_format(arena, "%s:%s:%s,%c",
                                                    path_join(arena, pin->root, pin->sub_path),
                                                    pin->target, pin->read_only ? "ro" : "rw",
                                                    pin->relabel)));
        else
            json_push(host_config_list(arena, request, "Mounts"), mount_for(pinning, pin, pinned));
    }
    if (ensured.count && request_version(pinning->judge, request) < VERSION(1, 45, 0))
        request->version = "1.45";
    return true;
}
