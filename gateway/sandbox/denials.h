/* The paths that Claude Code's settings keep the agent from reading or writing. Where its file
 * tools and its sandbox read a rule differently, the wider meaning is taken. */
#pragma once

#include "common/base/lists.h"
#include "gateway/sandbox/settings_files.h"

/* An absolute pattern. It covers what it matches and everything below that. */
typedef struct Denial {
    const char
        *base; /* literal, absolute and clean; one with links in it is also listed resolved */
    /* The components below `base`; none for a plain path. Each is a pattern for fnmatch, or `**`
     * for any number of components. The last is never `**`. */
    Strings glob;
    struct Denial *next;
} Denial;

typedef struct {
    Denial *read, *write;
    /* `allowRead`. It lifts only the read denials that match above it, as with `denyRead: ["~"]`
     * and `allowRead: ["."]`: so ask denials_hide, and do not mask a `base` unasked. */
    Denial *reopened;
} Denials;

/* Reads the settings afresh: a few small files. False, with the file and the cause in *@problem,
 * if any of them cannot be understood: then refuse. */
bool denials_load(Arena *arena, const char *home, const char *root, Denials *denials,
                  const char **problem);
bool denials_collect(Arena *arena, const Settings *settings, Denials *denials,
                     const char **problem);
/* Adds @pattern, taken from the absolute @anchor, to @list. False if it is too long. */
bool denials_add(Arena *arena, Denial **list, const char *anchor, const char *pattern);
/* Resolves the links in as much of the absolute @path as exists. */
const char *denials_resolve(Arena *arena, const char *path);

/* These take a clean absolute path, look at no file system and allocate nothing. */

bool denials_hide(const Denials *denials, const char *path);
bool denials_protect(const Denials *denials, const char *path);
/* Whether one of @list could match strictly below @directory: a walk may skip it otherwise. */
bool denials_reach_below(const Denial *list, const char *directory);
