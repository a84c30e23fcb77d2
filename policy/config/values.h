/* How the values of the policy file are spelled. */
#pragma once

#include "policy/policy.h"

/* The entry as the policy holds it, or NULL if @text is not one. */
typedef const char *EntryReader(Arena *arena, const char *home, const char *text);

typedef enum {
    UNIT_COUNT,
    UNIT_BYTES,
    UNIT_CPUS
} Unit;

EntryReader value_host_path, value_project_path, value_capability, value_address, value_flaw,
    value_word;
/* These ignore letter case. A limit of `none` is 0. */
bool value_truth(const char *text, bool *truth);
bool value_limit(const char *text, Unit unit, int64_t *limit);
const char *value_show_limit(Arena *arena, Unit unit, int64_t limit);
