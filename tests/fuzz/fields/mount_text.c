/* The input is one -v argument. It is also tried in each other place that takes a mount's text. */
#include "common/base/path.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/fields/trial.h"

static Trial *try_field(Arena *arena, const char *field, Json *value) {
    Json *body = json_new(arena, JSON_OBJECT);
    json_set_string(arena, body, "Image", "a");
    json_set(text_equals(field, "Volumes") ? body
                                           : json_ensure(arena, body, "HostConfig", JSON_OBJECT),
             field, value);
    Trial *trial = trial_run(arena, ON_COMPAT, BODY_CONTAINER, NULL, body);
    REQUIRE(!trial->allowed || !trial_instability(trial, ON_COMPAT));
    return trial;
}

static Json *holding(Arena *arena, const char *key, Json *value) {
    Json *holder = json_new(arena, key ? JSON_OBJECT : JSON_ARRAY);
    json_push(holder, value)->key = key;
    return holder;
}

static bool is_harmful(const char *options) {
    return strstr(options, "dir=") || strstr(options, "shared") || strstr(options, "slave") ||
           strstr(options, "volume-opt") || strstr(options, "idmap");
}

static void try_bind(Arena *arena, const char *text) {
    Json *list = holding(arena, NULL, json_new_string(arena, text));
    const Trial *trial = try_field(arena, "Binds", list);
    if (!trial->allowed)
        return;
    const Bind *bind = trial->findings.binds;
    const char *target = strchr(text, ':'), *options = target ? strchr(target + 1, ':') : NULL;
    REQUIRE(!options || !is_harmful(options));
    /* What either engine would take for a host path is a finding, and has left the body. */
    REQUIRE((target && strchr("/.", *text)) == (bind != NULL));
    REQUIRE(!bind != !json_first(list));
    REQUIRE(!bind || (*bind->source == '/' && *bind->target == '/' &&
                      text_equals(bind->target, path_clean(arena, bind->target))));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED(arena_deinit) Arena arena = {0};
    if (!text_is_utf8((Bytes){(const char *)data, size}))
        return 0;
    const char *text = arena_slice(&arena, (const char *)data, size);
    try_bind(&arena, text);
    try_field(&arena, "VolumesFrom", holding(&arena, NULL, json_new_string(&arena, text)));
    if (try_field(&arena, "Volumes", holding(&arena, text, json_new(&arena, JSON_OBJECT)))->allowed)
        REQUIRE(*text == '/' && !strchr(text, ':'));
    if (try_field(&arena, "Tmpfs", holding(&arena, "/t", json_new_string(&arena, text)))->allowed)
        REQUIRE(!strchr(text, ':') && !strchr(text, '/'));
    Json *mount = holding(&arena, "Type", json_new_string(&arena, "volume"));
    json_set_string(&arena, mount, "Source", text);
    json_set_string(&arena, mount, "Target", "/t");
    if (try_field(&arena, "Mounts", holding(&arena, NULL, mount))->allowed)
        REQUIRE(!strpbrk(text, ",/\"\n"));
    return 0;
}
