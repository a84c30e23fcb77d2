/* The ARG and ENV variables of a Containerfile, and their expansion. */
#pragma once

#include "common/base/json.h"

enum {
    VARIABLES_MAX = 1000,
    VARIABLE_SIZE_MAX = 4096
};

/* Objects of strings. A null stands for a value that could not be worked out. ENV wins over ARG. */
typedef struct {
    Json *arguments, *environment;
} Variables;

/* @word without its quotes and with its variables filled in. NULL if it needs a value that is not
 * known, or syntax that is not supported. */
const char *variables_expand(Arena *arena, const Variables *variables, const char *word);
/* Sets one, to unknown for a NULL @value. False if there are too many. */
bool variables_set(Arena *arena, Json *set, const char *name, const char *value);
/* The same for `NAME=VALUE`, which is taken literally. */
bool variables_assign(Arena *arena, Json *set, const char *assignment);
/* Adds PREFIXPLATFORM, PREFIXOS, PREFIXARCH and PREFIXVARIANT for "linux/arm64/v8". */
void variables_set_platform(Arena *arena, Json *set, const char *prefix, const char *platform);
