/* Variables. Podman fills an entry without `=` from the environment of its own service, whether a
 * request or an image brings it. No entry is ever quoted: a bare one may be a misplaced secret. */
#include "policy/fields/checks.h"

#include <string.h>

bool check_variable(Walk *walk, Json *value) {
    if (strchr(value->text, '=') || !walk_on_podman(walk))
        return true;
    if (strchr(value->text, '*'))
        return field_refuse(walk, RULE_ENV_HOST, NULL,
                            "has a pattern, which would copy the engine's own variables; give "
                            "each as NAME=value");
    /* Docker's clients send a bare name for a variable that is to be unset. */
    strings_add(walk->arena, &walk->unset_variables, value->text);
    return field_drop(value);
}

void finish_environment(Walk *walk) {
    Json *body = walk->request->body;
    if (walk_is_libpod(walk))
        json_set(body, "httpproxy", json_new_bool(walk->arena, false));
    for (size_t i = 0; i < walk->unset_variables.count; i++)
        json_push(json_ensure(walk->arena, body, "UnsetEnv", JSON_ARRAY),
                  json_new_string(walk->arena, walk->unset_variables.items[i]));
}

void body_default_env(Arena *arena, Request *request, const char *name, const char *value) {
    if (request->dialect == DIALECT_LIBPOD) {
        Json *variables = json_ensure(arena, request->body, "env", JSON_OBJECT);
        if (!json_get(variables, name))
            json_set_string(arena, variables, name, value);
        return;
    }
    Json *variables = json_ensure(arena, request->body, "Env", JSON_ARRAY);
    JSON_EACH(entry, variables) {
        const char *rest = text_after(entry->text, name);
        if (rest && (!*rest || *rest == '='))
            return;
    }
    json_push(variables, json_new_string(arena, arena_format(arena, "%s=%s", name, value)));
}

static void inherit(Walk *walk, const char *entry) {
    const char *equals = strchr(entry, '=');
    if (!equals)
        return;
    const char *name = arena_slice(walk->arena, entry, (size_t)(equals - entry));
    JSON_EACH(unset, json_get(walk->request->body, walk_spell(walk, "UnsetEnv", "unsetenv")))
        if (text_equals(unset->text, name))
            return;
    body_default_env(walk->arena, walk->request, name, equals + 1);
}

/* Sends what the image and Podman's defaults would give, and has the engine add nothing. */
static bool spell_out(Walk *walk, const Json *carried) {
    Json *body = walk->request->body;
    const char *unset_all = walk_spell(walk, "UnsetEnvAll", "unsetenvall");
    if (json_is_true(json_get(body, unset_all)))
        return true;
    Strings entries = {0};
    JSON_EACH(entry, carried)
        strings_add(walk->arena, &entries, json_text_or(entry, ""));
    if (entries.count > BODY_CARRIED_MAX)
        return judge_refuse(walk->judge, RULE_RESOURCE_LIMIT,
                            "the image sets more than %d variables; build it with fewer",
                            BODY_CARRIED_MAX);
    /* Backwards, since the last entry of a name counts. */
    for (size_t i = entries.count; i-- > 0;)
        inherit(walk, entries.items[i]);
    inherit(walk, "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
    inherit(walk, "container=podman");
    if (json_is_true(json_get(body, walk_spell(walk, "Tty", "terminal"))))
        inherit(walk, "TERM=xterm");
    json_set(body, unset_all, json_new_bool(walk->arena, true));
    return true;
}

/* The tag could move to another image before the engine reads it, so the ID is safer. But a
 * container that is made from an ID shows the image's first name, which is sure to be the one asked
 * for only if the image has no other. */
bool image_environment(Walk *walk, const Json *image) {
    if (!walk_on_podman(walk))
        return true;
    const Json *carried = JSON_AT(image, "Config", "Env");
    const char *id = json_text(json_get(image, "Id")), *digits = text_after(id, "sha256:");
    bool pin = id && (json_count(json_get(image, "RepoTags")) <= 1 ||
                      image_annotations_reach_runtime(walk));
    if (pin)
        json_set_string(walk->arena, walk->request->body, walk_spell(walk, "Image", "image"),
                        digits ? digits : id);
    bool copies = false;
    JSON_EACH(entry, carried)
        copies = copies || !strchr(json_text_or(entry, ""), '=');
    if (!pin || copies)
        return spell_out(walk, carried);
    return true;
}
