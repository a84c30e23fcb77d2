#include "policy/images/load_report.h"

#include "policy/images/progress.h"
#include "policy/images/reference.h"

#define LOADED "Loaded image: "
#define LOADED_ID "Loaded image ID: "

static bool has_name(Arena *arena, const Pairs *names, const char *text) {
    const char *id = progress_bare_id(arena, text);
    for (size_t i = 0; id && i < names->count; i++)
        if (text_equals(names->items[i].value, id))
            return true;
    return false;
}

/* One object: libpod's has a list, and the Docker-style one a sentence. */
Bytes load_report_for_podman(Arena *arena, Bytes report, const Pairs *names) {
    Json *object = json_parse_reply(arena, report);
    const char *sentence = text_after(json_text(json_get(object, "stream")), LOADED);
    Strings listed = sentence ? strings_split(arena, sentence, ',') : (Strings){0}, shown = {0};
    JSON_EACH(name, json_get(object, "Names"))
        strings_add(arena, &listed, json_text_or(name, ""));
    if (!listed.count)
        return report;
    for (size_t i = 0; i < listed.count; i++)
        if (!has_name(arena, names, listed.items[i]))
            strings_add(arena, &shown, listed.items[i]);
    for (size_t i = 0; i < names->count; i++)
        strings_add(arena, &shown, names->items[i].key);
    if (sentence)
        return progress_say(arena, "stream",
                            arena_format(arena, LOADED "%s", strings_join(arena, &shown, ",")));
    Json *list = json_set(object, "Names", json_new(arena, JSON_ARRAY));
    for (size_t i = 0; i < shown.count; i++)
        json_push(list, json_new_string(arena, shown.items[i]));
    return bytes_of(arena_format(arena, "%s\n", json_encode(arena, object)));
}

/* A line for each name, or for the ID of an image without one. */
Bytes load_report_for_docker(Arena *arena, Bytes report, const Pairs *names) {
    Strings lines = strings_split(arena, report.data, '\n');
    Text out = {.arena = arena};
    for (size_t i = 0; i < lines.count; i++) {
        const Json *message = json_parse_reply(arena, bytes_of(lines.items[i]));
        const char *id = text_after(json_text(json_get(message, "stream")), LOADED_ID);
        if (progress_error(message))
            return report;
        if (message && !has_name(arena, names, id))
            text_add_format(&out, "%s\n", lines.items[i]);
    }
    for (size_t i = 0; i < names->count; i++)
        text_add_bytes(&out, progress_say(arena, "stream",
                                          arena_format(arena, LOADED "%s\n",
                                                       reference_familiar(names->items[i].key))));
    return text_bytes(&out);
}
