/* The keys of the policy file. */
#pragma once

#include "policy/config/values.h"

typedef enum {
    KEY_SECTION,
    KEY_LIST,
    KEY_PULL_LIST, /* replaces its default */
    KEY_LIMIT,
    KEY_ROOTS,
    KEY_UNPINNED,
    KEY_VERSION,
    KEY_PROJECTS,
    KEY_ROOT_PATH,
    KEY_ROOT_READ_ONLY,
} KeyType;

/* A table of these ends with a NULL name. */
typedef struct Key {
    const char *name;
    KeyType type;
    size_t offset; /* in Policy: of a list's Strings, or a limit's int64_t */
    const struct Key *keys;
    EntryReader *entry; /* NULL: any text */
    Unit unit;
    const char *expected; /* what a valid value is, for messages */
} Key;

extern const Key policy_keys[], root_keys[];

const Key *key_find(const Key *keys, const char *name);
/* What to say after "unknown key": the nearest valid one. */
const char *key_suggest(Arena *arena, const Key *keys, const char *name);
