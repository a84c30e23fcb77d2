/* Paths as text: nothing here looks at a file system. */
#pragma once

#include "common/base/arena.h"

/* Without `.`, `..`, doubled or final slashes. A relative path keeps its leading `..`. */
const char *path_clean(Arena *arena, const char *path);
/* @name as it is when absolute, else under @directory. Not cleaned. */
const char *path_join(Arena *arena, const char *directory, const char *name);
/* For clean paths: @path relative to @root ("" for the root itself), or NULL if outside it. */
const char *path_under(const char *path, const char *root);
/* For a clean path: "/" for "/" and "/a", "." for "a". */
const char *path_parent(Arena *arena, const char *path);
const char *path_name(const char *path);
