/* Podman pins with the `subpath` option of a bind, which only its own API can ask for. */
#include "backends/pins/engines.h"
#include "common/base/path.h"

#include <string.h>

static bool add_mount(Pinning *pinning, Json *mounts, const Pin *pin) {
    Arena *arena = pinning->judge->arena;
    const EngineTraits *engine = &pinning->engine->traits;
    const char *source = pin->root;
    if (!pin->lone_file)
        source =
            path_join(arena, pinning->hold_directory, pins_root_link(arena, engine, pin->root));
    Json *mount = json_push(mounts, json_new(arena, JSON_OBJECT));
    Json *options = json_ensure(arena, mount, "options", JSON_ARRAY);
    json_push(options, json_new_string(arena, "rbind"));
    json_push(options, json_new_string(arena, pin->read_only ? "ro" : "rw"));
    if (!pins_supported(engine)) {
        source = path_join(arena, source, pin->sub_path);
    } else if (strchr(pin->sub_path, '=')) {
        return judge_refuse(
            pinning->judge, RULE_BIND_MOUNT,
            "Podman would cut %s/%s at its `=`; mount a folder above it, or rename it", pin->root,
            pin->sub_path);
    } else if (*pin->sub_path || pin->relabel) { /* a relabel would stop at the link */
        const char *sub_path = *pin->sub_path ? pin->sub_path : ".";
        json_push(options, json_new_string(arena, arena_format(arena, "subpath=%s", sub_path)));
    }
    if (pin->relabel)
        json_push(options, json_new_string(arena, arena_slice(arena, &pin->relabel, 1)));
    json_set_string(arena, mount, "type", "bind");
    json_set_string(arena, mount, "source", source);
    json_set_string(arena, mount, "destination", pin->target);
    return true;
}

/* Never started: a Docker-style create inherits its mounts, options and all. */
static Json *helper_body(const Pinning *pinning) {
    Arena *arena = pinning->judge->arena;
    Json *body = json_new(arena, JSON_OBJECT);
    json_set_string(arena, body, "rootfs", pinning->empty_directory);
    json_push(json_ensure(arena, body, "command", JSON_ARRAY), json_new_string(arena, "/none"));
    json_set_string(arena, json_ensure(arena, body, "netns", JSON_OBJECT), "nsmode", "none");
    json_set_string(arena, json_ensure(arena, body, "ipcns", JSON_OBJECT), "nsmode", "none");
    json_set(body, "labels", pinning_labels(pinning));
    return body;
}

bool podman_add_pins(Pinning *pinning, Request *request, const Pin *pins) {
    Arena *arena = pinning->judge->arena;
    Json *body = request->dialect == DIALECT_LIBPOD ? request->body : helper_body(pinning);
    const Pin *pin;
    LIST_EACH(pin, pins)
        if (!add_mount(pinning, json_ensure(arena, body, "mounts", JSON_ARRAY), pin))
            return false;
    if (request->dialect == DIALECT_LIBPOD)
        return true;
    const Json *made =
        pinning_ask(pinning, "pin the binds", "POST", "/libpod/containers/create", body);
    if (!made)
        return false;
    pinning->helper = json_text_or(json_get(made, "Id"), "-");
    json_push(host_config_list(arena, request, "VolumesFrom"),
              json_new_string(arena, pinning->helper));
    return true;
}
