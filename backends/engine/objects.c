#include "backends/engine/objects.h"

#include "backends/engine/backend.h"
#include "backends/engine/call.h"
#include "common/base/url.h"

#include <string.h>

bool is_full_id(const char *text) {
    return text && strspn(text, TEXT_HEX) == ID_LENGTH && !text[ID_LENGTH];
}

const char *object_noun(ObjectKind kind) {
    static const char *const nouns[OBJECT_KINDS] = {
        [OBJECT_CONTAINER] = "container", [OBJECT_POD] = "pod",   [OBJECT_VOLUME] = "volume",
        [OBJECT_NETWORK] = "network",     [OBJECT_EXEC] = "exec",
    };
    return nouns[kind];
}

const char *object_id(ObjectKind kind, const Json *object) {
    return json_text_or(json_get_folded(object, kind == OBJECT_VOLUME ? "Name" : "Id"), "");
}

const char *object_name(const Json *object) {
    const char *name = json_text_or(json_get_folded(object, "Name"), "");
    /* The names with a second slash are the aliases of links. */
    JSON_EACH(candidate, json_get(object, "Names"))
        if (!json_is_empty(candidate) && !strchr(json_text_or(candidate, "//") + 1, '/'))
            name = candidate->text;
    return name + (*name == '/');
}

const Json *object_labels(const Json *object) {
    const Json *labels = JSON_AT(object, "Config", "Labels");
    return labels ? labels : json_get_folded(object, "Labels");
}

int64_t container_pid(const Json *inspect) {
    return json_integer_or(JSON_AT(inspect, "State", "Pid"), 0);
}

bool container_is_initialised(const Json *inspect) {
    return container_pid(inspect) > 0 &&
           text_among(json_text(JSON_AT(inspect, "State", "Status")), "created initialized");
}

bool container_runs(const Json *inspect) {
    return container_pid(inspect) > 0 && !container_is_initialised(inspect);
}

const char *native_path(const Context *context, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *path = arena_vformat(context->arena, format, arguments);
    va_end(arguments);
    return arena_format(context->arena, "%s%s", context->engine->backend->native_prefix, path);
}

/* Only libpod has pods, and its Docker-style network routes inspect every container. */
static const char *prefix_for(const Context *context, ObjectKind kind) {
    return kind == OBJECT_POD || kind == OBJECT_NETWORK ? context->engine->backend->native_prefix
                                                        : "";
}

/* What ends the path of an inspect or a list. */
static const char *suffix_for(const Context *context, ObjectKind kind) {
    return kind == OBJECT_CONTAINER || kind == OBJECT_EXEC || *prefix_for(context, kind) ? "/json"
                                                                                         : "";
}

const char *object_path(const Context *context, ObjectKind kind, const char *name) {
    return arena_format(context->arena, "%s/%s%s/%s", prefix_for(context, kind), object_noun(kind),
                        kind == OBJECT_EXEC ? "" : "s", url_escaped(context->arena, name));
}

const char *object_inspect_path(const Context *context, ObjectKind kind, const char *name) {
    return arena_format(context->arena, "%s%s", object_path(context, kind, name),
                        suffix_for(context, kind));
}

const char *object_removal_name(const Context *context, ObjectKind kind, const Json *object) {
    return kind == OBJECT_NETWORK && context->engine->traits.removes_networks_by_name
               ? object_name(object)
               : object_id(kind, object);
}

bool object_not_found(Context *context, ObjectKind kind, const char *name) {
    const NotFoundMessage *message = &context->engine->backend->not_found[kind];
    if (context->judge.verdict.status)
        return false;
    context->judge.verdict.cause = message->cause;
    return judge_fail(&context->judge, 404, "%s%s%s%s", message->before, name, message->after,
                      message->cause);
}

bool objects_list(Context *context, ObjectKind kind, const char *query, Json **entries) {
    const char *path = arena_format(context->arena, "%s/%ss%s%s", prefix_for(context, kind),
                                    object_noun(kind), suffix_for(context, kind), query);
    if (kind != OBJECT_VOLUME)
        return context_fetch_list(context, path, entries);
    if (!context_fetch(context, path, entries))
        return false;
    *entries = json_get(*entries, "Volumes");
    return true;
}

bool container_inspect(Context *context, const char *id, Json **inspect) {
    return context_fetch(context, object_inspect_path(context, OBJECT_CONTAINER, id), inspect);
}

void container_remove(Engine *engine, const char *id) {
    SCOPED(arena_deinit) Arena arena = {0};
    engine_ask(engine, &arena, "DELETE",
               arena_format(&arena, "/containers/%s?force=true&v=true", url_escaped(&arena, id)),
               NULL, NULL);
}
