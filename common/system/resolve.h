/* Resolves a path and records each directory on the way, since whoever can write one of them
 * decides where the path leads. Directories are compared by inode, which also works where the file
 * system ignores letter case. */
#pragma once

#include "common/base/lists.h"

typedef struct {
    const char *path; /* without links; what does not exist is kept as text */
    Strings searched; /* each directory in which a name was looked up */
    Strings links;    /* each link on the way */
    Strings left;     /* each directory that was entered by name, and then left by `..` */
    int error;        /* negative errno if it does not all exist */
} Resolved;

/* @path is absolute. */
Resolved resolve_path(Arena *arena, const char *path);
/* A relative @path starts from @directory, which has no links. */
Resolved resolve_from(Arena *arena, const char *directory, const char *path);
/* Like resolve_path, but gives only the resolved path. */
const char *resolve_links(Arena *arena, const char *path);
bool resolve_same(const char *path, const char *other);
/* Whether the way leads through @directory. */
bool resolve_passes(const Resolved *resolved, const char *directory);
/* The first of @roots that @path is, lies in or leads through; else NULL. */
const char *resolve_holder(Arena *arena, const char *path, const Strings *roots);

/* PATH without the entries that are relative or that one of @roots holds. */
Strings resolve_search_path(Arena *arena, const Strings *roots);
/* The program @name on that path, unless one of @roots holds it; else NULL. */
const char *resolve_program(Arena *arena, const Strings *roots, const char *name);
