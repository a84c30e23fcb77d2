/* The keys of the policy file, and how their values are spelled. */
#pragma once

#include "policy/config/policy.h"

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

/* The entry as the policy holds it, or NULL if @text is not one. */
typedef const char *EntryReader(Arena *arena, const char *home, const char *text);

typedef enum {
    UNIT_COUNT,
    UNIT_BYTES,
    UNIT_CPUS
} Unit;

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

EntryReader value_host_path, value_project_path, value_capability, value_address, value_flaw,
    value_word;
/* These ignore letter case. A limit of `none` is 0. */
bool value_truth(const char *text, bool *truth);
bool value_limit(const char *text, Unit unit, int64_t *limit);
const char *value_show_limit(Arena *arena, Unit unit, int64_t limit);
