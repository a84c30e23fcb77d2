/* Makes the project's default network look like the engine's in replies.
 *
 * Most inspects and lists need this and nothing else, so it works on the bytes: parsing them would
 * cost several times the rest of the relay. The patterns hold unescaped quotes on both sides, so
 * they cannot match inside a string; and they are cosmetic, so no check depends on them. */
#include "gateway/objects/objects.h"

#include <string.h>

static Bytes bytes_from(Bytes bytes, const char *start) {
    return (Bytes){start, (size_t)(bytes.data + bytes.length - start)};
}

static const char *quoted_name(const Exchange *exchange) {
    Text quoted = {.arena = exchange->arena};
    text_add_char(&quoted, '"');
    text_add(&quoted, exchange->judge.project->network);
    text_add_char(&quoted, '"');
    return text_string(&quoted);
}

/* Adds @bytes to @out with each @name replaced. */
static void add_renamed(const Exchange *exchange, Text *out, Bytes bytes, const char *name) {
    static const char mode[] = "\"NetworkMode\":";
    for (const char *found; *name && (found = bytes_find(bytes, name));) {
        size_t before = (size_t)(found - bytes.data);
        bool is_mode = before >= strlen(mode) && !memcmp(found - strlen(mode), mode, strlen(mode));
        text_add_bytes(out, (Bytes){bytes.data, before});
        text_add(out, exchange->request.dialect == DIALECT_LIBPOD && !is_mode ? "\"podman\""
                                                                              : "\"bridge\"");
        bytes = bytes_from(bytes, found + strlen(name));
    }
    text_add_bytes(out, bytes);
}

Bytes network_disguise(const Exchange *exchange, Bytes reply) {
    const char *name = quoted_name(exchange);
    Text out = {.arena = exchange->arena};
    text_reserve(&out, reply.length);
    add_renamed(exchange, &out, reply, name);
    return text_bytes(&out);
}

/* The plain value after @key, such as an address or a number. */
static Bytes value_of(Bytes bytes, const char *key) {
    const char *found = bytes_find(bytes, key);
    if (!found)
        return (Bytes){0};
    found += strlen(key);
    return (Bytes){found, strcspn(found, ",}")};
}

Bytes network_disguise_inspect(const Exchange *exchange, Bytes reply) {
    /* In the order that both engines write them. */
    static const char *const keys[] = {
        "\"Gateway\":", "\"IPAddress\":", "\"IPPrefixLen\":", "\"MacAddress\":"};
    const char *name = quoted_name(exchange);
    const char *settings = bytes_find(reply, "\"NetworkSettings\":{");
    const char *networks =
        settings ? bytes_find(bytes_from(reply, settings), "\"Networks\":{") : NULL;
    const char *endpoint = networks ? bytes_find(bytes_from(reply, networks), name) : NULL;
    if (!endpoint)
        return network_disguise(exchange, reply);
    Text out = {.arena = exchange->arena};
    text_reserve(&out, reply.length + 128);
    add_renamed(exchange, &out, (Bytes){reply.data, (size_t)(settings - reply.data)}, name);
    const char *copied = settings;
    for (size_t i = 0; i < COUNT(keys); i++) {
        Bytes blank = value_of((Bytes){copied, (size_t)(networks - copied)}, keys[i]);
        Bytes value = value_of(bytes_from(reply, endpoint), keys[i]);
        if (!blank.length || blank.length > strlen("\"\"") || !value.length)
            continue;
        text_add_bytes(&out, (Bytes){copied, (size_t)(blank.data - copied)});
        text_add_bytes(&out, value);
        copied = blank.data + blank.length;
    }
    add_renamed(exchange, &out, bytes_from(reply, copied), name);
    return text_bytes(&out);
}
