/* Keeps placeholder files out of `git status`, with lines in the repository's info/exclude that are
 * taken out again to the byte. A failure only leaves a placeholder in sight. */
#pragma once

#include "common/base/arena.h"

/* The directory of the repository around @root that holds `info`, or NULL. *@top gets the top of
 * the working tree. */
const char *exclude_locate(Arena *arena, const char *root, const char **top);
void exclude_add(const char *root, const char *path);
void exclude_remove(const char *root, const char *path);
