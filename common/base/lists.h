/* Lists of strings and of key-value pairs. They grow in an arena and borrow what they are given.
 * A zeroed list is empty. */
#pragma once

#include "common/base/text.h"

typedef struct {
    const char **items;
    size_t count;
} Strings;

void strings_add(Arena *arena, Strings *strings, const char *item);
bool strings_have(const Strings *strings, const char *item);
/* Whether any of @patterns matches @text as a glob; `*` also matches `/`. */
bool strings_match(const Strings *patterns, const char *text);
/* Keeps empty parts; "" gives one. */
Strings strings_split(Arena *arena, const char *text, char separator);
const char *strings_join(Arena *arena, const Strings *strings, const char *separator);

typedef struct {
    const char *key, *value;
} Pair;

typedef struct {
    Pair *items;
    size_t count;
} Pairs;

/* Keys are compared without ASCII case, as headers and Podman's queries are. */
void pairs_add(Arena *arena, Pairs *pairs, const char *key, const char *value);
const char *pairs_get(const Pairs *pairs, const char *key); /* the first, or NULL */
void pairs_remove(Pairs *pairs, const char *key);
void pairs_set(Arena *arena, Pairs *pairs, const char *key, const char *value);
