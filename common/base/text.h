/* Byte ranges, growing text, and the string tests that every module needs. */
#pragma once

#include "common/base/arena.h"

#include <stdint.h>
#include <string.h>

typedef struct {
    const char *data;
    size_t length;
} Bytes;

static inline Bytes bytes_of(const char *text) {
    return (Bytes){text, strlen(text)};
}

/* The first @needle in @bytes, or NULL. */
const char *bytes_find(Bytes bytes, const char *needle);

/* Grows in its arena: `Text text = {.arena = arena};`. It may hold NUL bytes. */
typedef struct {
    Arena *arena;
    char *data;
    size_t length, capacity;
} Text;

/* Makes room for @more bytes at once. */
bool text_reserve(Text *text, size_t more);
void text_add_bytes(Text *text, Bytes bytes);
void text_add_char(Text *text, char character);
void text_add_number(Text *text, uint64_t number);
void text_add_format(Text *text, const char *format, ...) FORMAT(2, 3);

static inline void text_add(Text *text, const char *string) {
    text_add_bytes(text, bytes_of(string));
}

/* Writes @number backwards from @end, which needs 20 bytes before it. Far cheaper than printf. */
Bytes spell_number(char *end, uint64_t number, unsigned base);
/* NUL-terminated and never NULL; valid until the next addition. */
const char *text_string(const Text *text);
Bytes text_bytes(const Text *text);

/* In these, a NULL @text matches nothing. */
bool text_equals(const char *text, const char *other);
bool text_equals_folded(const char *text, const char *other); /* ASCII case */
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
/* What follows @prefix, or NULL. */
const char *text_after(const char *text, const char *prefix);
/* Whether @text is one of the space-separated @words. */
bool text_among(const char *text, const char *words);
/* Not empty, and made of @characters alone. */
bool text_made_of(const char *text, const char *characters);
/* A whole decimal integer, optionally negative, that fits. */
bool text_to_integer(const char *text, int64_t *value);

#define TEXT_DIGITS "0123456789"
#define TEXT_HEX TEXT_DIGITS "abcdef"
#define TEXT_LOWER "abcdefghijklmnopqrstuvwxyz"
#define TEXT_ALNUM TEXT_DIGITS TEXT_LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* A copy with its ASCII letters in lower case. */
const char *text_lower(Arena *arena, const char *text);

/* Well-formed UTF-8 without NUL. */
bool text_is_utf8(Bytes bytes);
/* @text with controls, direction overrides and broken UTF-8 spelled as \xNN: safe to show. */
const char *text_printable(Arena *arena, const char *text);
/* FNV-1a: for tables and short names, not against an adversary. */
uint64_t text_hash(const char *text);
