#include "backends/pins/pins.h"

#include "backends/engine/backend.h"
#include "backends/engine/call.h"
#include "backends/engine/objects.h"
#include "common/base/url.h"

#include <stdio.h>

const char *pins_root_link(Arena *arena, const Engine *engine, const char *root) {
    return engine->backend->root_link ? engine->backend->root_link(arena, root) : NULL;
}

Json *pins_request(Context *context, const char *purpose, const char *method, const char *path,
                   const Json *body) {
    Json *answer = NULL;
    int status = context_ask(context, method, path, body, &answer);
    if (status / 100 == 2 && answer)
        return answer;
    judge_fail(&context->judge, 502, "cannot %s: %s", purpose,
               engine_complaint(context->arena, status, answer));
    return NULL;
}

Json *pinning_labels(const Pinning *pinning) {
    Json *labels = json_new(pinning->context->arena, JSON_OBJECT);
    json_set_string(pinning->context->arena, labels, LABEL_INTERNAL,
                    pinning->context->judge.project->root);
    return labels;
}

Json *host_config_list(Arena *arena, Request *request, const char *key) {
    return json_ensure(arena, json_ensure(arena, request->body, "HostConfig", JSON_OBJECT), key,
                       JSON_ARRAY);
}

bool pins_add(Pinning *pinning, Request *request, const Pin *pins) {
    return !pins || pinning->context->engine->backend->add_pins(pinning, request, pins);
}

typedef struct {
    Engine *engine;
    char id[ID_LENGTH + 1];
} HelperRemoval;

static void remove_helper(void *data) {
    const HelperRemoval *removal = data;
    container_remove(removal->engine, removal->id);
}

/* It does not wait, and may fail: pins_tidy removes any helper that is left. */
void pins_finish(Pinning *pinning) {
    if (!pinning->helper)
        return;
    HelperRemoval removal = {pinning->context->engine};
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

/* An image can carry any label into a client's container, but that container has an owner too. */
static bool is_internal(Json *object, void *project) {
    const Json *labels = json_get(object, "Labels");
    return text_equals(json_text(json_get(labels, LABEL_INTERNAL)),
                       ((const Project *)project)->root) &&
           json_is_empty(json_get(labels, LABEL_ROOT));
}

Json *pins_list_internal(Engine *engine, Arena *arena, ObjectKind kind, const Project *project) {
    Json *filters = json_new(arena, JSON_OBJECT), *answer = NULL;
    json_push(json_ensure(arena, filters, "label", JSON_ARRAY),
              json_new_string(arena, arena_format(arena, LABEL_INTERNAL "=%s", project->root)));
    const char *path = arena_format(
        arena, "%sfilters=%s", kind == OBJECT_VOLUME ? "/volumes?" : "/containers/json?all=true&",
        url_escaped(arena, json_encode(arena, filters)));
    if (engine_ask(engine, arena, "GET", path, NULL, &answer) != 200)
        return NULL;
    Json *entries = kind == OBJECT_VOLUME ? json_get(answer, "Volumes") : answer;
    json_filter(entries, is_internal, (void *)project);
    return entries;
}

void pins_tidy(Engine *engine, const Project *project) {
    SCOPED(arena_deinit) Arena arena = {0};
    JSON_EACH(helper, pins_list_internal(engine, &arena, OBJECT_CONTAINER, project))
        if (text_equals(json_text(json_get(helper, "State")), "created"))
            container_remove(engine, json_text_or(json_get(helper, "Id"), "-"));
    if (engine->backend->tidy_pins)
        engine->backend->tidy_pins(engine, project);
}
