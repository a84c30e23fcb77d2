#include "policy/fields/walk.h"

#include <string.h>

enum {
    SHOWN_MAX = 200
};

bool field_drop(Json *value) {
    if (value)
        value->type = JSON_NULL;
    return true;
}

static bool is_kept(Json *child, void *data) {
    (void)data;
    return child->type != JSON_NULL;
}

void field_sweep(Json *parent) {
    json_filter(parent, is_kept, NULL);
}

bool field_is_blank(const Json *value) {
    JSON_EACH(child, value)
        if (!field_is_blank(child))
            return false;
    return json_first(value) || json_is_empty(value);
}

const char *field_path(const Walk *walk) {
    Strings keys = {.items = (const char **)walk->keys, .count = walk->depth};
    return strings_join(walk->arena, &keys, ".");
}

bool field_refuse(Walk *walk, Rule rule, const char *value, const char *advice) {
    if (!value)
        return judge_refuse(walk->judge, rule, "%s %s", field_path(walk), advice);
    return judge_refuse(walk->judge, rule, "%s \"%.*s%s\" %s", field_path(walk), SHOWN_MAX, value,
                        strlen(value) > SHOWN_MAX ? "..." : "", advice);
}

bool walk_is_libpod(const Walk *walk) {
    return walk->request->dialect == DIALECT_LIBPOD;
}

bool walk_on_podman(const Walk *walk) {
    return walk->judge->engine->libpod;
}

const char *walk_spell(const Walk *walk, const char *docker, const char *libpod) {
    return walk_is_libpod(walk) ? libpod : docker;
}

Json *walk_host_settings(Walk *walk) {
    Json *body = walk->request->body;
    if (walk_is_libpod(walk) || walk->request->route->body == BODY_UPDATE)
        return body;
    return json_ensure(walk->arena, body, "HostConfig", JSON_OBJECT);
}

bool walk_refer(Walk *walk, Reference reference) {
    if (++walk->reference_count > BODY_REFERENCES_MAX)
        return judge_refuse(walk->judge, RULE_RESOURCE_LIMIT,
                            "the request names more than %d other objects; name fewer",
                            BODY_REFERENCES_MAX);
    Reference **end = &walk->findings->references;
    while (*end)
        end = &(*end)->next;
    *end = arena_alloc(walk->arena, sizeof reference);
    if (*end)
        **end = reference;
    return true;
}
