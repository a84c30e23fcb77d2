/* The backend for Docker. */
#include "backends/engine/backend.h"
#include "backends/engine/call.h"
#include "backends/pins/pins.h"
#include "common/base/path.h"
#include "common/base/url.h"
#include "policy/fields/findings.h"
#include "policy/images/load_report.h"
#include "policy/images/logins.h"

#include <inttypes.h>

/* Under the home directory: Docker Desktop on macOS and on Linux, Colima, OrbStack, Rancher. */
static const char *const desktop_sockets[] = {
    ".docker/run/docker.sock",     ".docker/desktop/docker.sock",
    ".colima/default/docker.sock", ".config/colima/default/docker.sock",
    ".orbstack/run/docker.sock",   ".rd/docker.sock",
};

/* The endpoint of the docker CLI's current context, or NULL. */
static const char *context_host(Arena *arena, const Surroundings *surroundings) {
    /* config.json can hold registry logins: nothing but the endpoint outlives this call. */
    SCOPED(arena_deinit) Arena scratch = {0};
    const char *folder = surroundings->variable("DOCKER_CONFIG");
    if (!text_starts(folder, "/"))
        folder = path_join(&scratch, surroundings->home, ".docker");
    const char *name = surroundings->variable("DOCKER_CONTEXT");
    if (!name)
        name = json_text(
            json_get(surroundings->read(&scratch, path_join(&scratch, folder, "config.json")),
                     "currentContext"));
    if (!name)
        return NULL;
    Strings contexts = discovery_entries(&scratch, path_join(&scratch, folder, "contexts/meta"));
    for (size_t i = 0; i < contexts.count; i++) {
        Json *meta =
            surroundings->read(&scratch, path_join(&scratch, contexts.items[i], "meta.json"));
        if (text_equals(json_text(json_get(meta, "Name")), name))
            return arena_copy(arena,
                              json_text_or(JSON_AT(meta, "Endpoints", "docker", "Host"), ""));
    }
    return NULL;
}

static void discover(Arena *arena, const Surroundings *surroundings, Strings *paths) {
    discovery_add(arena, paths, text_after(surroundings->variable("DOCKER_HOST"), "unix://"));
    discovery_add(arena, paths, text_after(context_host(arena, surroundings), "unix://"));
    discovery_add(arena, paths, "/var/run/docker.sock");
    discovery_add_under(arena, paths, surroundings->runtime_directory, "docker.sock");
    for (size_t i = 0; i < COUNT(desktop_sockets); i++)
        discovery_add_under(arena, paths, surroundings->home, desktop_sockets[i]);
}

static void describe(EngineTraits *traits, const Json *info) {
    JSON_EACH(pair, json_get(info, "DriverStatus"))
        traits->containerd_store |=
            text_starts(json_text(pair->last), "io.containerd.snapshotter.");
    traits->network_mode_is_id = true;
    traits->kills_without_unpausing = true;
    traits->stop_takes_signal = traits->api_version >= VERSION(1, 42, 0);
    traits->pins_sub_paths = traits->api_version >= VERSION(1, 45, 0);
    traits->mounts_for_copy = true;
    traits->inspects_variants =
        traits->containerd_store && traits->api_version >= VERSION(1, 49, 0);
    traits->keeps_digest_names = !traits->containerd_store;
    traits->no_tag_means_all = true;
    traits->load_errors_in_body = true;
    traits->buildkit = true;
}

/* Without this, Docker before 25 makes a second network of a name that is taken. */
static void finish_default_network(Arena *arena, Json *body) {
    json_set(body, "CheckDuplicate", json_new_bool(arena, true));
}

/* Docker can pin a sub-path only in a volume, so each root gets a hidden volume that binds it. */
static const char *volume_name(const Pinning *pinning, const char *root) {
    return arena_format(pinning->context->arena, INTERNAL_NAME_PREFIX "%s-%016" PRIx64,
                        pinning->context->judge.project->id, text_hash(root));
}

/* Called at each create, since Docker would make an empty volume in place of a missing one. */
static bool ensure_volume(Pinning *pinning, const char *root) {
    Arena *arena = pinning->context->arena;
    const char *name = volume_name(pinning, root);
    Json *body = json_new(arena, JSON_OBJECT);
    json_set_string(arena, body, "Name", name);
    json_set_string(arena, body, "Driver", "local");
    json_set(body, "Labels", pinning_labels(pinning));
    Json *options = json_ensure(arena, body, "DriverOpts", JSON_OBJECT);
    json_set_string(arena, options, "type", "none");
    json_set_string(arena, options, "o", "bind");
    json_set_string(arena, options, "device", root);
    const Json *volume = pins_request(pinning->context, "make the volume that pins binds", "POST",
                                      "/volumes/create", body);
    if (!volume)
        return false;
    JSON_EACH(option, options)
        if (!text_equals(json_text(JSON_AT(volume, "Options", option->key)), option->text))
            return judge_fail(&pinning->context->judge, 409,
                              "the volume %s is not the gateway's own; remove it and try again",
                              name);
    return true;
}

static Json *mount_for(const Pinning *pinning, const Pin *pin, bool pinned) {
    Arena *arena = pinning->context->arena;
    Json *mount = json_new(arena, JSON_OBJECT);
    json_set_string(arena, mount, "Type", pinned ? "volume" : "bind");
    json_set_string(arena, mount, "Source",
                    pinned ? volume_name(pinning, pin->root)
                           : path_join(arena, pin->root, pin->sub_path));
    json_set_string(arena, mount, "Target", pin->target);
    json_set(mount, "ReadOnly", json_new_bool(arena, pin->read_only));
    if (pinned) {
        Json *options = json_ensure(arena, mount, "VolumeOptions", JSON_OBJECT);
        /* Without NoCopy, Docker would chown an empty directory and fill it from the image. */
        json_set(options, "NoCopy", json_new_bool(arena, true));
        json_set_string(arena, options, "Subpath", pin->sub_path);
    }
    return mount;
}

static bool add_pins(Pinning *pinning, Request *request, const Pin *pins) {
    Arena *arena = pinning->context->arena;
    Strings ensured = {0};
    const Pin *pin;
    LIST_EACH(pin, pins) {
        bool pinned = *pin->sub_path && pinning->context->engine->traits.pins_sub_paths;
        if (pinned && !strings_have(&ensured, pin->root)) {
            if (!ensure_volume(pinning, pin->root))
                return false;
            strings_add(arena, &ensured, pin->root);
        }
        /* Only an entry of Binds can ask for a relabel. A volume is relabelled anyway. */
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
    if (ensured.count && request_version(&pinning->context->judge, request) < VERSION(1, 45, 0))
        request->version = "1.45";
    return true;
}

/* Docker refuses to remove the volumes that a container still uses. */
static void remove_pin_volumes(Engine *engine, const Project *project) {
    SCOPED(arena_deinit) Arena arena = {0};
    JSON_EACH(volume, pins_list_internal(engine, &arena, OBJECT_VOLUME, project)) {
        const char *name = url_escaped(&arena, json_text_or(json_get(volume, "Name"), "-"));
        engine_ask(engine, &arena, "DELETE", arena_format(&arena, "/volumes/%s", name), NULL, NULL);
    }
}

const Backend docker_backend = {
    .socket_name = "docker.sock",
    .usual_sockets = "/run/docker.sock /run/docker.sock.raw /run/user/*/docker.sock",
    .host_variable = "DOCKER_HOST",
    .discover = discover,
    .describe = describe,
    .newest_version = VERSION(29, 7, 0),
    .newest_api_version = VERSION(1, 56, 0),

    .native_prefix = "",
    .not_found = {[OBJECT_CONTAINER] = {"No such container: ", "", ""},
                  [OBJECT_POD] = {"No such pod: ", "", ""},
                  [OBJECT_VOLUME] = {"get ", ": no such volume", ""},
                  [OBJECT_NETWORK] = {"network ", " not found", ""},
                  [OBJECT_EXEC] = {"No such exec instance: ", "", ""}},
    .events = {.network = "name", .connected_container = "container", .always_has_labels = true},

    .default_network = "bridge",
    .host_name = "host.docker.internal",
    .finish_default_network = finish_default_network,

    .add_pins = add_pins,
    .tidy_pins = remove_pin_volumes,

    .choose_logins = logins_find,
    .complete_load_report = load_report_for_docker,
};
