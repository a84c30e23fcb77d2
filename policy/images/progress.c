#include "policy/images/progress.h"

#include <string.h>

const char *progress_bare_id(Arena *arena, const char *text) {
    if (text_starts(text, "sha256:"))
        text = text_after(text, "sha256:");
    if (!text || strspn(text, TEXT_HEX) != IMAGE_ID_LENGTH ||
        (text[IMAGE_ID_LENGTH] && !text_equals(text + IMAGE_ID_LENGTH, "\n")))
        return NULL;
    return arena_slice(arena, text, IMAGE_ID_LENGTH);
}

const char *progress_image_id(Arena *arena, const Json *message) {
    const Json *places[] = {JSON_AT(message, "aux", "ID"), json_get(message, "stream"),
                            json_get(message, "status"), json_get_folded(message, "id")};
    const char *id = NULL;
    for (size_t i = 0; !id && i < COUNT(places); i++)
        id = progress_bare_id(arena, json_text(places[i]));
    return id;
}

const char *progress_error(const Json *message) {
    const char *error = json_text_or(JSON_AT(message, "errorDetail", "message"), "");
    if (!*error)
        error = json_text_or(json_get(message, "error"), "");
    return *error ? error : NULL;
}

void progress_outcome(Arena *arena, Bytes reply, const char **id, const char **error) {
    *id = *error = NULL;
    while (reply.length) {
        const char *end = memchr(reply.data, '\n', reply.length);
        size_t length = end ? (size_t)(end - reply.data) + 1 : reply.length;
        SCOPED(arena_deinit) Arena scratch = {0};
        const Json *message = json_parse_reply(&scratch, (Bytes){reply.data, length});
        const char *announced = progress_image_id(arena, message);
        if (announced)
            *id = announced;
        if (progress_error(message))
            *error = arena_copy(arena, progress_error(message));
        reply = (Bytes){reply.data + length, reply.length - length};
    }
}

static Bytes line(Arena *arena, const Json *message) {
    return bytes_of(arena_format(arena, "%s\n", json_encode(arena, message)));
}

Bytes progress_say(Arena *arena, const char *key, const char *text) {
    Json *message = json_new(arena, JSON_OBJECT);
    json_set_string(arena, message, key, text);
    return line(arena, message);
}

Bytes progress_fail(Arena *arena, const char *text) {
    Json *message = json_new(arena, JSON_OBJECT);
    json_set_string(arena, json_ensure(arena, message, "errorDetail", JSON_OBJECT), "message",
                    text);
    json_set_string(arena, message, "error", text);
    return line(arena, message);
}
