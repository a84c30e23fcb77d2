#include "policy/builds/run_mount.h"

#include "common/base/path.h"

#include <inttypes.h>
#include <string.h>

#define VALUE_CHARACTERS TEXT_ALNUM "/._-+:@~%=*[]()"

static const struct {
    const char *type, *options;
} types[] = {
    {"bind", "target source from ro rw z Z relabel nosuid nodev noexec consistency"},
    {"cache", "target source from id sharing mode uid gid ro rw z Z nosuid nodev noexec"},
    {"tmpfs", "target size tmpfs-size tmpfs-mode tmpcopyup ro nosuid nodev noexec"},
    {"secret", "target id required mode uid gid env"},
    {"ssh", "target id required mode uid gid"},
};

static const Pair synonyms[] = {{"dst", "target"},
                                {"destination", "target"},
                                {"src", "source"},
                                {"readonly", "ro"},
                                {"readwrite", "rw"}};

bool run_mount_is_confined(const EngineTraits *engine) {
    return engine->version >= VERSION(5, 3, 2);
}

static bool has(const RunMount *mount, const char *key) {
    for (size_t i = 0; i < mount->options.count; i++)
        if (text_equals(mount->options.items[i].key, key))
            return true;
    return false;
}

static Pair split_option(Arena *arena, const char *text) {
    const char *equals = strchr(text, '=');
    Pair option = {arena_slice(arena, text, strcspn(text, "=")), equals ? equals + 1 : NULL};
    for (size_t i = 0; i < COUNT(synonyms); i++)
        if (text_equals(option.key, synonyms[i].key))
            option.key = synonyms[i].value;
    return option;
}

static const char *parse(Arena *arena, const char *text, RunMount *mount) {
    Strings parts = strings_split(arena, text, ',');
    const char *type = "bind", *allowed = NULL;
    for (size_t i = 0; i < parts.count; i++)
        if (text_starts(parts.items[i], "type="))
            type = text_after(parts.items[i], "type=");
    for (size_t i = 0; i < COUNT(types); i++)
        if (text_equals(types[i].type, type))
            allowed = types[i].options;
    if (!allowed)
        return "a mount's type must be bind, cache, tmpfs, secret or ssh";
    pairs_add(arena, &mount->options, "type", type);
    for (size_t i = 0; i < parts.count; i++) {
        Pair option = split_option(arena, parts.items[i]);
        if (text_starts(parts.items[i], "type="))
            continue;
        if (!text_among(option.key, allowed) || has(mount, option.key))
            return arena_format(arena, "the option \"%s\" is repeated, or not one of: %s",
                                option.key, allowed);
        if (option.value && *option.value && !text_made_of(option.value, VALUE_CHARACTERS))
            return arena_format(arena, "\"%s\" has spaces or special characters; rename it",
                                option.value);
        if (text_equals(option.key, "from"))
            mount->from = option.value ? option.value : "";
        else
            pairs_add(arena, &mount->options, option.key, option.value);
    }
    return NULL;
}

/* An older Podman follows links in the source, on the host. */
static const char *confine(Arena *arena, RunMount *mount) {
    const char *source = pairs_get(&mount->options, "source");
    source = path_clean(arena, arena_format(arena, "/%s", source ? source : "")) + 1;
    bool cache = text_equals(pairs_get(&mount->options, "type"), "cache");
    if (cache ? mount->from || *source : has(mount, "rw") || (mount->from && *source))
        return "before 5.3.2, Podman lets such a mount reach the host's files; use COPY, or ask "
               "the user to upgrade Podman";
    /* It would keep the lock in the cache, where a step can put a link in its place. */
    pairs_remove(&mount->options, "sharing");
    mount->plain_path = *source ? source : NULL;
    return NULL;
}

const char *run_mount_judge(const Judge *judge, const char *text, RunMount *mount) {
    Arena *arena = judge->arena;
    *mount = (RunMount){0};
    const char *problem = parse(arena, text, mount);
    const char *type = pairs_get(&mount->options, "type");
    if (problem || !text_among(type, "bind cache"))
        return problem;
    if (text_equals(type, "cache")) {
        /* Caches are the project's own, and an older Podman takes the ID for a host path. */
        const char *id = pairs_get(&mount->options, "id");
        id = id && *id ? id : pairs_get(&mount->options, "target");
        pairs_set(
            arena, &mount->options, "id",
            arena_format(arena, "%s-%016" PRIx64, judge->project->id, text_hash(id ? id : "")));
    }
    return run_mount_is_confined(judge->engine) ? NULL : confine(arena, mount);
}

const char *run_mount_encode(Arena *arena, const RunMount *mount) {
    Text text = {.arena = arena};
    for (size_t i = 0; i < mount->options.count; i++) {
        const Pair *option = &mount->options.items[i];
        text_add_format(&text, "%s%s%s%s", i ? "," : "", option->key, option->value ? "=" : "",
                        option->value ? option->value : "");
    }
    if (mount->from)
        text_add_format(&text, ",from=%s", mount->from);
    return text_string(&text);
}
