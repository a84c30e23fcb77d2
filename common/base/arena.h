/* common/base: arenas, and the text, lists, JSON, paths and URLs that live in them. It does no I/O,
 * and uses nothing else of the project. A result belongs to the arena that the caller passed in.
 *
 * An arena is memory that is freed all at once. A failed allocation sets `failed`, and everything
 * built on an arena tolerates the NULL or "" that it then gets. So code runs straight through, and
 * whoever acts on the result (sends it, stores it, allows it) checks `failed` first. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LIST_EACH(item, head) for (item = (head); item; item = item->next)
#define SCOPED(release) __attribute__((cleanup(release), unused))
#define FORMAT(text, first) __attribute__((format(printf, text, first)))

/* A zeroed Arena is ready for use: `SCOPED(arena_deinit) Arena arena = {0};`. */
typedef struct {
    struct ArenaBlock *blocks;
    char *free;
    size_t left;
    bool failed;
} Arena;

/* Starts in @storage (aligned for any type), so that small jobs never reach malloc. */
void arena_init(Arena *arena, void *storage, size_t size);
void arena_deinit(Arena *arena);

/* Zeroed memory, or NULL. */
void *arena_alloc(Arena *arena, size_t size);
/* Like realloc: the added part is not zeroed, and on NULL @old stays valid. */
void *arena_grow(Arena *arena, void *old, size_t old_size, size_t size);

/* These never return NULL: a failure gives "", which must not be written to. */
char *arena_slice(Arena *arena, const char *text, size_t length);
char *arena_copy(Arena *arena, const char *text);
char *arena_format(Arena *arena, const char *format, ...) FORMAT(2, 3);
char *arena_vformat(Arena *arena, const char *format, va_list arguments) FORMAT(2, 0);
