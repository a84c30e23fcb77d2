/* Reads the few files of git's that say where else git looks. Where releases of git differ, or git
 * would give up, these report more rather than less. */
#pragma once

#include "common/base/lists.h"

/* The variables of a configuration file that have a value, in order. A key is "section.name" in
 * lower case, without any subsection. */
Pairs git_config_parse(Arena *arena, Bytes text);
/* The path in a `.git` or `commondir` file, after @prefix; NULL if there is none. */
const char *git_pointer_parse(Arena *arena, const char *text, const char *prefix);
/* False only if @index is sure to have no submodule at @path. It must not be a split index. */
bool git_index_may_have_submodule(Bytes index, const char *path);
