#include "common/base/url.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *url_decode(Arena *arena, Bytes encoded, bool in_query) {
    if (!memchr(encoded.data, '%', encoded.length) && !memchr(encoded.data, '+', encoded.length))
        return text_is_utf8(encoded) ? arena_slice(arena, encoded.data, encoded.length) : NULL;
    char *decoded = arena_alloc(arena, encoded.length + 1);
    size_t length = 0;
    for (size_t i = 0; decoded && i < encoded.length; i++) {
        char next = encoded.data[i];
        if (next == '%') {
            if (i + 2 >= encoded.length || !isxdigit((unsigned char)encoded.data[i + 1]) ||
                !isxdigit((unsigned char)encoded.data[i + 2]))
                return NULL;
            next = (char)strtol((char[]){encoded.data[i + 1], encoded.data[i + 2], 0}, NULL, 16);
            i += 2;
        } else if (next == '+' && in_query) {
            next = ' ';
        }
        decoded[length++] = next;
    }
    return text_is_utf8((Bytes){decoded, length}) ? decoded : NULL;
}

static bool is_unreserved(unsigned char byte) {
    static const uint64_t bits[4] = {0x03ff600000000000U /* -.0-9 */,
                                     0x47fffffe87fffffeU /* A-Z_a-z~ */};
    return bits[byte >> 6] >> (byte & 63) & 1;
}

void url_encode(Text *out, const char *text, const char *keep) {
    static const char digits[] = "0123456789ABCDEF";
    if (!text_reserve(out, strlen("%00") * strlen(text)))
        return;
    char *at = out->data + out->length;
    for (unsigned char byte; (byte = (unsigned char)*text); text++) {
        if (is_unreserved(byte) || (*keep && strchr(keep, byte))) {
            *at++ = *text;
        } else {
            *at++ = '%';
            *at++ = digits[byte >> 4];
            *at++ = digits[byte & 15];
        }
    }
    *at = '\0';
    out->length = (size_t)(at - out->data);
}

const char *url_escaped(Arena *arena, const char *text) {
    Text escaped = {.arena = arena};
    url_encode(&escaped, text, "");
    return text_string(&escaped);
}

bool url_parse_query(Arena *arena, const char *query, Pairs *out) {
    if (strchr(query, ';'))
        return false;
    while (*query) {
        size_t length = strcspn(query, "&"), key_length = strcspn(query, "&=");
        size_t value_start = key_length + (key_length < length);
        const char *key = url_decode(arena, (Bytes){query, key_length}, true);
        const char *value =
            url_decode(arena, (Bytes){query + value_start, length - value_start}, true);
        if (!key || !value)
            return false;
        if (length)
            pairs_add(arena, out, key, value);
        query += length + (query[length] == '&');
    }
    return true;
}

void url_add_query(Text *out, const Pairs *query) {
    for (size_t i = 0; i < query->count; i++) {
        text_add_char(out, i ? '&' : '?');
        url_encode(out, query->items[i].key, "");
        text_add_char(out, '=');
        url_encode(out, query->items[i].value, "");
    }
}
