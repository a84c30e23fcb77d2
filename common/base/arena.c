#include "common/base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SIZE = 32 * 1024,
    LARGE_SIZE = BLOCK_SIZE / 4
};

typedef struct ArenaBlock {
    struct ArenaBlock *next;
    bool single; /* holds one large allocation, which realloc may move */
    max_align_t data[];
} ArenaBlock;

void arena_init(Arena *arena, void *storage, size_t size) {
    *arena = (Arena){.free = storage, .left = size};
}

void arena_deinit(Arena *arena) {
    while (arena->blocks) {
        ArenaBlock *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    *arena = (Arena){0};
}

static ArenaBlock *resize_block(Arena *arena, ArenaBlock *old, size_t size) {
    ArenaBlock *block = size < SIZE_MAX / 2 ? realloc(old, sizeof *block + size) : NULL;
    if (!block)
        arena->failed = true;
    return block;
}

static void *take(Arena *arena, size_t size) {
    if (size >= arena->left) {
        bool single = size >= LARGE_SIZE;
        ArenaBlock *block = resize_block(arena, NULL, single ? size : BLOCK_SIZE);
        if (!block)
            return NULL;
        block->next = arena->blocks;
        block->single = single;
        arena->blocks = block;
        if (single)
            return block->data;
        arena->free = (char *)block->data;
        arena->left = BLOCK_SIZE;
    }
    void *memory = arena->free;
    size_t aligned = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    size_t step = aligned < arena->left ? aligned : arena->left;
    arena->free += step;
    arena->left -= step;
    return memory;
}

void *arena_alloc(Arena *arena, size_t size) {
    void *memory = take(arena, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *arena_grow(Arena *arena, void *old, size_t old_size, size_t size) {
    for (ArenaBlock **link = &arena->blocks; old_size >= LARGE_SIZE && *link;
         link = &(*link)->next) {
        if (!(*link)->single || (*link)->data != old)
            continue;
        ArenaBlock *block = resize_block(arena, *link, size);
        if (!block)
            return NULL;
        *link = block;
        return block->data;
    }
    void *memory = take(arena, size);
    if (memory && old_size)
        memcpy(memory, old, old_size < size ? old_size : size);
    return memory;
}

static char *nothing(void) {
    static char empty[1];
    return empty;
}

char *arena_slice(Arena *arena, const char *text, size_t length) {
    char *copy = take(arena, length + 1);
    if (!copy)
        return nothing();
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_copy(Arena *arena, const char *text) {
    return arena_slice(arena, text, strlen(text));
}

char *arena_vformat(Arena *arena, const char *format, va_list arguments) {
    char first_try[256];
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(first_try, sizeof first_try, format, again);
    va_end(again);
    if (length < sizeof first_try)
        return arena_slice(arena, first_try, length);
    char *text = take(arena, length == SIZE_MAX ? length : length + 1);
    if (!text)
        return nothing();
    (void)vsnprintf(text, length + 1, format, arguments);
    return text;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}
