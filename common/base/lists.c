#include "common/base/lists.h"

#include <fnmatch.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 8
};

/* Capacity is implied: the count rounded up to a power of two. */
static void *room_for_one_more(Arena *arena, void *items, size_t count, size_t size) {
    bool full = count == 0 || (count >= FIRST_CAPACITY && (count & (count - 1)) == 0);
    if (!full)
        return items;
    return arena_grow(arena, items, count * size, (count ? 2 * count : FIRST_CAPACITY) * size);
}

void strings_add(Arena *arena, Strings *strings, const char *item) {
    const char **items = room_for_one_more(arena, strings->items, strings->count, sizeof *items);
    if (!items)
        return;
    strings->items = items;
    items[strings->count++] = item;
}

bool strings_have(const Strings *strings, const char *item) {
    for (size_t i = 0; i < strings->count; i++)
        if (text_equals(strings->items[i], item))
            return true;
    return false;
}

bool strings_match(const Strings *patterns, const char *text) {
    for (size_t i = 0; text && i < patterns->count; i++)
        if (fnmatch(patterns->items[i], text, 0) == 0)
            return true;
    return false;
}

Strings strings_split(Arena *arena, const char *text, char separator) {
    Strings parts = {0};
    for (const char *end; (end = strchr(text, separator)); text = end + 1)
        strings_add(arena, &parts, arena_slice(arena, text, (size_t)(end - text)));
    strings_add(arena, &parts, text);
    return parts;
}

const char *strings_join(Arena *arena, const Strings *strings, const char *separator) {
    Text joined = {.arena = arena};
    for (size_t i = 0; i < strings->count; i++) {
        text_add(&joined, i ? separator : "");
        text_add(&joined, strings->items[i]);
    }
    return text_string(&joined);
}

void pairs_add(Arena *arena, Pairs *pairs, const char *key, const char *value) {
    Pair *items = room_for_one_more(arena, pairs->items, pairs->count, sizeof *items);
    if (!items)
        return;
    pairs->items = items;
    items[pairs->count++] = (Pair){key, value};
}

const char *pairs_get(const Pairs *pairs, const char *key) {
    for (size_t i = 0; i < pairs->count; i++)
        if (text_equals_folded(pairs->items[i].key, key))
            return pairs->items[i].value;
    return NULL;
}

void pairs_remove(Pairs *pairs, const char *key) {
    size_t kept = 0;
    for (size_t i = 0; i < pairs->count; i++)
        if (!text_equals_folded(pairs->items[i].key, key))
            pairs->items[kept++] = pairs->items[i];
    pairs->count = kept;
}

void pairs_set(Arena *arena, Pairs *pairs, const char *key, const char *value) {
    pairs_remove(pairs, key);
    pairs_add(arena, pairs, key, value);
}
