/* The backend for Podman. */
#include "backends/engine/backend.h"
#include "backends/engine/objects.h"
#include "backends/pins/pins.h"
#include "common/base/path.h"
#include "common/base/url.h"
#include "policy/images/load_report.h"
#include "policy/images/logins.h"

#include <inttypes.h>
#include <string.h>

#define MACHINES ".local/share/containers/podman/machine"

static void add_podman_machines(Arena *arena, const Surroundings *surroundings, Strings *paths) {
    if (surroundings->temporary_directory) {
        const char *folder = path_join(arena, surroundings->temporary_directory, "podman");
        discovery_add_under(arena, paths, folder, "podman-machine-default-api.sock");
        Strings entries = discovery_entries(arena, folder);
        for (size_t i = 0; i < entries.count; i++)
            if (text_ends(entries.items[i], "-api.sock"))
                discovery_add(arena, paths, entries.items[i]);
    }
    /* Where Podman 4 has it. */
    discovery_add_under(arena, paths, surroundings->home, MACHINES "/podman.sock");
    discovery_add_under(arena, paths, surroundings->home, MACHINES "/qemu/podman.sock");
}

static void discover(Arena *arena, const Surroundings *surroundings, Strings *paths) {
    discovery_add(arena, paths, text_after(surroundings->variable("CONTAINER_HOST"), "unix://"));
    if (surroundings->macos) {
        add_podman_machines(arena, surroundings, paths);
        return;
    }
    discovery_add_under(arena, paths, surroundings->runtime_directory, "podman/podman.sock");
    if (surroundings->root)
        discovery_add(arena, paths, "/run/podman/podman.sock");
}

static bool recognise(const Json *version) {
    JSON_EACH(component, json_get(version, "Components"))
        if (text_equals(json_text(json_get(component, "Name")), "Podman Engine"))
            return true;
    return false;
}

static void describe(EngineTraits *traits, const Json *info) {
    traits->libpod = true;
    traits->lists_oldest_first = true;
    traits->removes_networks_by_name = true;
    traits->force_removes_containers = true;
    traits->starts_dependencies = true;
    /* Under cgroups v1 a frozen process dies only once it is thawed. runc thaws it; crun does not.
     */
    traits->cannot_kill_paused = text_equals(json_text(json_get(info, "CgroupVersion")), "1") &&
                                 text_ends(json_text(json_get(info, "DefaultRuntime")), "crun");
    traits->pins_sub_paths = traits->version >= VERSION(4, 5, 0);
    traits->mounts_at_init = true;
    traits->lists_mounts_as_binds = true;
    traits->local_short_names = true;
    traits->searches_registries = traits->version >= VERSION(4, 6, 0);
    traits->uses_stored_logins = true;
    traits->buildah = true;
    traits->heredocs = traits->version >= VERSION(4, 8, 0);
}

/* Podman's networks can reach each other unless they say otherwise. */
static void finish_default_network(Arena *arena, Json *body) {
    json_set_string(arena, json_ensure(arena, body, "Options", JSON_OBJECT), "isolate", "true");
}

static const char *root_link(Arena *arena, const char *root) {
    return arena_format(arena, "root-%016" PRIx64, text_hash(root));
}

/* Podman pins with the `subpath` option of a bind, which only its own API can ask for. */
static bool add_mount(Pinning *pinning, Json *mounts, const Pin *pin) {
    Arena *arena = pinning->context->arena;
    const EngineTraits *engine = &pinning->context->engine->traits;
    const char *source = pin->root;
    if (!pin->lone_file)
        source = path_join(arena, pinning->hold_directory, root_link(arena, pin->root));
    Json *mount = json_push(mounts, json_new(arena, JSON_OBJECT));
    Json *options = json_ensure(arena, mount, "options", JSON_ARRAY);
    json_push(options, json_new_string(arena, "rbind"));
    json_push(options, json_new_string(arena, pin->read_only ? "ro" : "rw"));
    if (!engine->pins_sub_paths) {
        source = path_join(arena, source, pin->sub_path);
    } else if (strchr(pin->sub_path, '=')) {
        return judge_refuse(
            &pinning->context->judge, RULE_BIND_MOUNT,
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

/* A container that is never started. A Docker-style create takes its mounts, with their options,
 * through VolumesFrom. */
static Json *helper_body(const Pinning *pinning) {
    Arena *arena = pinning->context->arena;
    Json *body = json_new(arena, JSON_OBJECT);
    json_set_string(arena, body, "rootfs", pinning->empty_directory);
    json_push(json_ensure(arena, body, "command", JSON_ARRAY), json_new_string(arena, "/none"));
    json_set_string(arena, json_ensure(arena, body, "netns", JSON_OBJECT), "nsmode", "none");
    json_set_string(arena, json_ensure(arena, body, "ipcns", JSON_OBJECT), "nsmode", "none");
    json_set(body, "labels", pinning_labels(pinning));
    return body;
}

static bool add_pins(Pinning *pinning, Request *request, const Pin *pins) {
    Arena *arena = pinning->context->arena;
    Json *body = request->dialect == DIALECT_LIBPOD ? request->body : helper_body(pinning);
    const Pin *pin;
    LIST_EACH(pin, pins)
        if (!add_mount(pinning, json_ensure(arena, body, "mounts", JSON_ARRAY), pin))
            return false;
    if (request->dialect == DIALECT_LIBPOD)
        return true;
    const Json *made =
        pins_request(pinning->context, "pin the binds", "POST", "/libpod/containers/create", body);
    if (!made)
        return false;
    pinning->helper = json_text_or(json_get(made, "Id"), "-");
    json_push(host_config_list(arena, request, "VolumesFrom"),
              json_new_string(arena, pinning->helper));
    return true;
}

static bool find_manifest_list(Context *context, const char *name, bool *found) {
    const char *path =
        native_path(context, "/manifests/%s/exists", url_escaped(context->arena, name));
    int status = context_ask(context, "GET", path, NULL, NULL);
    *found = status == 204;
    return *found || status == 404 || context_complain(context, status, NULL);
}

static const char *export_path(Arena *arena, const char *id) {
    return arena_format(arena, "/libpod/images/%s/get?format=docker-archive", id);
}

static const EngineService service = {
    .program = "podman",
    .command = "system service",
    .flags = "--time=0",
    /* With these set, podman would act as a client, perhaps of this very gateway. */
    .unwanted_variables = "CONTAINER_HOST CONTAINER_CONNECTION DOCKER_HOST",
};

const Backend podman_backend = {
    .socket_name = "podman.sock",
    .other_socket_end = "-api.sock", /* a machine's */
    .usual_sockets = "/run/podman/podman.sock /run/user/*/podman/podman.sock",
    .host_variable = "CONTAINER_HOST",
    .service = &service,
    .discover = discover,
    .recognise = recognise,
    .describe = describe,
    .newest_version = VERSION(6, 1, 0),
    .newest_api_version = VERSION(1, 44, 0),

    .native_prefix = "/libpod",
    .not_found = {[OBJECT_CONTAINER] = {"no container with name or ID \"",
                                        "\" found: ", "no such container"},
                  [OBJECT_POD] = {"no pod with name or ID ", " found: ", "no such pod"},
                  [OBJECT_VOLUME] = {"volume with name ", " not found: ", "no such volume"},
                  [OBJECT_NETWORK] = {"unable to find network with name or ID ", ": ",
                                      "network not found"},
                  [OBJECT_EXEC] = {"no exec session with ID ", " found: ", "no such exec session"}},
    .events = {.volume = "name", .network = "network"},

    .default_network = "podman",
    .host_name = "host.containers.internal",
    /* Under pasta the container has the host's address itself, and only this name leads out. */
    .rootless_host_name = "host.containers.internal",
    .finish_default_network = finish_default_network,

    .add_pins = add_pins,
    .root_link = root_link,
    /* There is no tidy_pins: the gateway makes no volumes on Podman, where removing a volume that
     * binds a folder may delete its files. */
    .url_safe_path_stat = true,

    .choose_logins = logins_for_podman,
    .complete_load_report = load_report_for_podman,
    .find_manifest_list = find_manifest_list,
    .export_path = export_path,
};
