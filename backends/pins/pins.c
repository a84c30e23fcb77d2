#include "backends/pins/pins.h"

#include "backends/engine/call.h"
#include "backends/pins/engines.h"
#include "common/base/url.h"

#include <inttypes.h>
#include <stdio.h>

bool pins_supported(const EngineTraits *engine) {
    return engine->kind == ENGINE_PODMAN ? engine->version >= VERSION(4, 5, 0)
                                         : engine->api_version >= VERSION(1, 45, 0);
}

bool pins_mounts_ahead(const EngineTraits *engine) {
    return engine->kind == ENGINE_PODMAN;
}

const char *pins_root_link(Arena *arena, const EngineTraits *engine, const char *root) {
    if (engine->kind != ENGINE_PODMAN)
        return NULL;
    return arena_format(arena, "root-%016" PRIx64, text_hash(root));
}

Json *pinning_ask(Pinning *pinning, const char *purpose, const char *method, const char *path,
                  const Json *body) {
    Arena *arena = pinning->judge->arena;
    Json *answer = NULL;
    int status = engine_ask(pinning->engine, arena, method, path, body, &answer);
    if (status / 100 == 2 && answer)
        return answer;
    judge_fail(pinning->judge, 502, "cannot %s: %s", purpose,
               engine_complaint(arena, status, answer));
    return NULL;
}

Json *pinning_labels(const Pinning *pinning) {
    Json *labels = json_new(pinning->judge->arena, JSON_OBJECT);
    json_set_string(pinning->judge->arena, labels, LABEL_INTERNAL, pinning->judge->project->root);
    return labels;
}

Json *host_config_list(Arena *arena, Request *request, const char *key) {
    return json_ensure(arena, json_ensure(arena, request->body, "HostConfig", JSON_OBJECT), key,
                       JSON_ARRAY);
}

bool pins_add(Pinning *pinning, Request *request, const Pin *pins) {
    if (!pins)
        return true;
    return pinning->engine->traits.kind == ENGINE_PODMAN ? podman_add_pins(pinning, request, pins)
                                                         : docker_add_pins(pinning, request, pins);
}

void pins_remove_container(Engine *engine, const char *id) {
    SCOPED(arena_deinit) Arena arena = {0};
    engine_ask(engine, &arena, "DELETE",
               arena_format(&arena, "/containers/%s?force=true&v=true", url_escaped(&arena, id)),
               NULL, NULL);
}

typedef struct {
    Engine *engine;
    char id[64 + 1];
} HelperRemoval;

static void remove_helper(void *data) {
    const HelperRemoval *removal = data;
    pins_remove_container(removal->engine, removal->id);
}

/* It does not wait, and may fail: pins_tidy removes any helper that is left. */
void pins_finish(Pinning *pinning) {
    if (!pinning->helper)
        return;
    HelperRemoval removal = {pinning->engine};
    (void)snprintf(removal.id, sizeof removal.id, "%s", pinning->helper);
    (void)task_start_with_copy(remove_helper, &removal, sizeof removal);
    pinning->helper = NULL;
}

void pins_add_volume(Arena *arena, Request *request, const char *name, const char *target,
                     bool read_only) {
    Json *volume = json_new(arena, JSON_OBJECT);
    if (request->dialect == DIALECT_LIBPOD) {
        json_set_string(arena, volume, "Name", name);
        json_set_string(arena, volume, "Dest", target);
        json_push(json_ensure(arena, volume, "Options", JSON_ARRAY),
                  json_new_string(arena, read_only ? "ro" : "rw"));
        json_push(json_ensure(arena, request->body, "volumes", JSON_ARRAY), volume);
        return;
    }
    json_set_string(arena, volume, "Type", "volume");
    json_set_string(arena, volume, "Source", name);
    json_set_string(arena, volume, "Target", target);
    json_set(volume, "ReadOnly", json_new_bool(arena, read_only));
    json_push(host_config_list(arena, request, "Mounts"), volume);
}

static Json *list_internal(Engine *engine, Arena *arena, const char *path, const Project *project) {
    Json *filters = json_new(arena, JSON_OBJECT), *answer = NULL;
    json_push(json_ensure(arena, filters, "label", JSON_ARRAY),
              json_new_string(arena, arena_format(arena, LABEL_INTERNAL "=%s", project->root)));
    const char *filter = url_escaped(arena, json_encode(arena, filters));
    int status = engine_ask(engine, arena, "GET", arena_format(arena, "%sfilters=%s", path, filter),
                            NULL, &answer);
    return status == 200 ? answer : NULL;
}

/* An image can carry any label into a client's container, but that one has an owner too. */
static bool is_internal(const Json *object, const Project *project) {
    const Json *labels = json_get(object, "Labels");
    return text_equals(json_text(json_get(labels, LABEL_INTERNAL)), project->root) &&
           json_is_empty(json_get(labels, LABEL_ROOT));
}

void pins_tidy(Engine *engine, const Project *project) {
    SCOPED(arena_deinit) Arena arena = {0};
    JSON_EACH(helper, list_internal(engine, &arena, "/containers/json?all=true&", project))
        if (is_internal(helper, project) &&
            text_equals(json_text(json_get(helper, "State")), "created"))
            pins_remove_container(engine, json_text_or(json_get(helper, "Id"), "-"));
    /* Never on Podman, which has none of ours, and may delete the files of a volume that binds. */
    if (engine->traits.kind != ENGINE_DOCKER)
        return;
    JSON_EACH(volume, json_get(list_internal(engine, &arena, "/volumes?", project), "Volumes")) {
        const char *name = url_escaped(&arena, json_text_or(json_get(volume, "Name"), "-"));
        if (is_internal(volume, project))
            engine_ask(engine, &arena, "DELETE", arena_format(&arena, "/volumes/%s", name), NULL,
                       NULL);
    }
}
