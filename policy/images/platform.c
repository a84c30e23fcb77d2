#include "policy/images/platform.h"

#include "common/base/lists.h"

Json *platform_parse(Arena *arena, const char *text) {
    static const Pair synonyms[] = {{"x86_64", "amd64"}, {"aarch64", "arm64"}, {"i386", "386"}};
    Strings parts = strings_split(arena, text_lower(arena, text), '/');
    for (size_t i = 0; i < parts.count; i++)
        if (!text_made_of(parts.items[i], TEXT_ALNUM "_.-"))
            return NULL;
    if (!parts.count || parts.count > 3)
        return NULL;
    bool has_os = parts.count > 1 || text_among(parts.items[0], "linux windows darwin freebsd");
    const char *architecture = !has_os           ? parts.items[0]
                               : parts.count > 1 ? parts.items[1]
                                                 : NATIVE_ARCHITECTURE;
    for (size_t i = 0; i < COUNT(synonyms); i++)
        if (text_equals(architecture, synonyms[i].key))
            architecture = synonyms[i].value;
    Json *platform = json_new(arena, JSON_OBJECT);
    json_set_string(arena, platform, "os", has_os ? parts.items[0] : "linux");
    json_set_string(arena, platform, "architecture", architecture);
    if (parts.count == 3)
        json_set_string(arena, platform, "variant", parts.items[2]);
    return platform;
}

const char *platform_spell(Arena *arena, const Json *platform) {
    const char *variant = json_text_or(json_get(platform, "variant"), "");
    return arena_format(arena, "%s/%s%s%s", json_text_or(json_get(platform, "os"), ""),
                        json_text_or(json_get(platform, "architecture"), ""), *variant ? "/" : "",
                        variant);
}
