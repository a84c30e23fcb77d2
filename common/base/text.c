#include "common/base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* In JSON the other characters are rare, and memchr for one beats memmem several times over. */
static size_t rare_place(const char *needle) {
    size_t place = 0;
    while (needle[place] == '"' || (needle[place] >= 'a' && needle[place] <= 'z'))
        place++;
    return needle[place] ? place : 0;
}

const char *bytes_find(Bytes bytes, const char *needle) {
    size_t length = strlen(needle), rare = rare_place(needle);
    if (length > bytes.length || !length)
        return length ? NULL : bytes.data;
    const char *end = bytes.data + bytes.length - length + rare + 1;
    for (const char *at = bytes.data + rare; (at = memchr(at, needle[rare], (size_t)(end - at)));
         at++)
        if (*(at - rare) == *needle && memcmp(at - rare, needle, length) == 0)
            return at - rare;
    return NULL;
}

bool text_reserve(Text *text, size_t more) {
    if (more < text->capacity - text->length)
        return true;
    size_t capacity = 2 * text->capacity + more + 256;
    char *data = arena_grow(text->arena, text->data, text->capacity, capacity);
    if (!data)
        return false;
    data[text->length] = '\0';
    text->data = data;
    text->capacity = capacity;
    return true;
}

void text_add_bytes(Text *text, Bytes bytes) {
    if (bytes.length >= text->capacity - text->length && !text_reserve(text, bytes.length))
        return;
    char *end = text->data + text->length;
    text->length += bytes.length;
    end[bytes.length] = '\0';
    if (bytes.length)
        memcpy(end, bytes.data, bytes.length);
}

void text_add_char(Text *text, char character) {
    if (text->capacity - text->length < 2 && !text_reserve(text, 1))
        return;
    text->data[text->length++] = character;
    text->data[text->length] = '\0';
}

Bytes spell_number(char *end, uint64_t number, unsigned base) {
    char *start = end;
    do {
        *--start = TEXT_HEX[number % base];
    } while (number /= base);
    return (Bytes){start, (size_t)(end - start)};
}

void text_add_number(Text *text, uint64_t number) {
    char digits[20];
    text_add_bytes(text, spell_number(digits + sizeof digits, number, 10));
}

void text_add_format(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_add(text, arena_vformat(text->arena, format, arguments));
    va_end(arguments);
}

const char *text_string(const Text *text) {
    return text->data ? text->data : "";
}

Bytes text_bytes(const Text *text) {
    return (Bytes){text_string(text), text->length};
}

bool text_equals(const char *text, const char *other) {
    return text && other && strcmp(text, other) == 0;
}

bool text_equals_folded(const char *text, const char *other) {
    return text && other && strcasecmp(text, other) == 0;
}

const char *text_after(const char *text, const char *prefix) {
    size_t length = strlen(prefix);
    return text && strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_starts(const char *text, const char *prefix) {
    return text_after(text, prefix) != NULL;
}

bool text_ends(const char *text, const char *suffix) {
    return text && strlen(text) >= strlen(suffix) &&
           strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

bool text_among(const char *text, const char *words) {
    if (!text)
        return false;
    size_t length = strlen(text);
    while (*words) {
        size_t word = strcspn(words, " ");
        if (word == length && memcmp(words, text, length) == 0)
            return true;
        words += word + (words[word] == ' ');
    }
    return false;
}

bool text_made_of(const char *text, const char *characters) {
    return text && *text && !text[strspn(text, characters)];
}

bool text_to_integer(const char *text, int64_t *value) {
    if (!text || !text_made_of(text + (*text == '-'), TEXT_DIGITS))
        return false;
    errno = 0;
    *value = strtoll(text, NULL, 10);
    return errno == 0;
}

/* The length of the character that starts @bytes, or 0 if it is not well formed. */
static size_t next_character(Bytes bytes, uint32_t *code) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)bytes.data;
    *code = at[0];
    if (at[0] < 0x80)
        return 1;
    size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    if (at[0] < 0xc0 || at[0] > 0xf4 || length > bytes.length)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (at[i] & 0x3fU);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

/* @bytes from its first byte that is not printable ASCII. */
static Bytes skip_plain(Bytes bytes) {
    size_t plain = 0;
    while (plain < bytes.length && (unsigned char)(bytes.data[plain] - ' ') < 0x7f - ' ')
        plain++;
    return plain ? (Bytes){bytes.data + plain, bytes.length - plain} : bytes;
}

bool text_is_utf8(Bytes bytes) {
    while ((bytes = skip_plain(bytes)).length) {
        uint32_t code = 0;
        size_t length = next_character(bytes, &code);
        if (!length || !code)
            return false;
        bytes = (Bytes){bytes.data + length, bytes.length - length};
    }
    return true;
}

static bool steers_a_terminal(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

const char *text_printable(Arena *arena, const char *text) {
    Text shown = {.arena = arena};
    if (!skip_plain(bytes_of(text)).length)
        return arena_copy(arena, text);
    for (Bytes rest = bytes_of(text); rest.length;) {
        uint32_t code = 0;
        size_t length = next_character(rest, &code);
        if (length && !steers_a_terminal(code)) {
            text_add_bytes(&shown, (Bytes){rest.data, length});
        } else {
            text_add_format(&shown, "\\x%02x", (unsigned char)rest.data[0]);
            length = 1;
        }
        rest = (Bytes){rest.data + length, rest.length - length};
    }
    return text_string(&shown);
}

uint64_t text_hash(const char *text) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    return hash;
}

const char *text_lower(Arena *arena, const char *text) {
    char *lower = arena_copy(arena, text);
    for (char *letter = lower; *letter; letter++)
        if (*letter >= 'A' && *letter <= 'Z')
            *letter = (char)(*letter - 'A' + 'a');
    return lower;
}
