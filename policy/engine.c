#include "policy/engine.h"

#include "common/base/text.h"

enum {
    VERSION_PART_MAX = 999
};

static const struct {
    const char *name, *title;
} kinds[ENGINE_KINDS] = {
    [ENGINE_DOCKER] = {"docker", "Docker"},
    [ENGINE_PODMAN] = {"podman", "Podman"},
};

const char *engine_kind_name(EngineKind kind) {
    return kinds[kind].name;
}

const char *engine_kind_title(EngineKind kind) {
    return kinds[kind].title;
}

EngineKind engine_kind_find(const char *name) {
    EngineKind kind = 0;
    while (kind < ENGINE_KINDS && !text_equals_folded(name, kinds[kind].name))
        kind++;
    return kind;
}

const char *version_spell(Arena *arena, int version, bool with_patch) {
    Text text = {.arena = arena};
    text_add_number(&text, (uint64_t)(version / VERSION(1, 0, 0)));
    text_add_char(&text, '.');
    text_add_number(&text, (uint64_t)(version / VERSION(0, 1, 0) % 1000));
    if (with_patch)
        text_add_format(&text, ".%d", version % 1000);
    return text_string(&text);
}

const char *engine_version_for(const EngineTraits *engine, Arena *arena, bool libpod) {
    return libpod ? version_spell(arena, engine->version, true) : engine->api_version_text;
}

int version_parse(const char *text) {
    int version = 0;
    for (int part = 0; part < 3; part++) {
        int number = 0;
        for (; text && *text >= '0' && *text <= '9'; text++)
            number =
                number > VERSION_PART_MAX / 10 ? VERSION_PART_MAX : number * 10 + (*text - '0');
        text = text && *text == '.' ? text + 1 : NULL;
        version = version * 1000 + number;
    }
    return version;
}
