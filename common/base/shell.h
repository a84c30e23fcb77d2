/* Text for a POSIX shell to read. */
#pragma once

#include "common/base/text.h"

/* @text as one word of a shell line. */
const char *shell_quote(Arena *arena, const char *text);
/* Adds the line `export NAME=value`, quoted. */
void shell_add_export(Text *out, const char *name, const char *value);
