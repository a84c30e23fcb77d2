/* Patterns of paths that may not be read or written, and how a path is matched against them. */
#pragma once

#include "common/base/lists.h"

/* An absolute pattern. It covers what it matches and everything below that. */
typedef struct Denial {
    const char *base; /* literal, absolute and clean */
    /* The components below `base`; none for a plain path. Each is a pattern for fnmatch, or `**`
     * for any number of components. The last is never `**`. */
    Strings glob;
    struct Denial *next;
} Denial;

/* The denials of one source, such as an agent's settings. */
typedef struct Denials {
    Denial *read, *write;
    /* These lift only the read denials that match above them, as with a denial of `~` and an
     * allowance of the project. So ask denials_hide, and do not mask a `base` unasked. */
    Denial *reopened;
    struct Denials *next; /* another source, whose denials `reopened` does not lift */
} Denials;

/* Adds @pattern, taken from the absolute @anchor, to @list. False if it is too long. */
bool denials_add(Arena *arena, Denial **list, const char *anchor, const char *pattern);
/* Adds a clean absolute path that is no pattern, whatever its characters. */
void denials_add_literal(Arena *arena, Denial **list, const char *path);
typedef const char *PathResolver(Arena *arena, const char *path);
/* Lists the last one added a second time, if its base has links in it. */
void denials_add_resolved(Arena *arena, Denial **list, PathResolver *resolve);

/* These take a clean absolute path, look at every source and allocate nothing. */
bool denials_hide(const Denials *denials, const char *path);
bool denials_protect(const Denials *denials, const char *path);
/* Whether the write patterns of @allowed cover @path, and none of @denied that covers it starts
 * further down. It looks at one source of each. */
bool denials_lift(const Denials *allowed, const Denials *denied, const char *path);
/* Whether something strictly below @directory could be hidden: else a walk may skip it. */
bool denials_hide_below(const Denials *denials, const char *directory);
