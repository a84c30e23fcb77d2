#include "policy/mounts/denials.h"

#include "common/base/path.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

enum {
    GLOB_PARTS_MAX = 63 /* a match's states are the bits of one word */
};

#ifdef __APPLE__
#define GLOB_FLAGS FNM_CASEFOLD
#else
#define GLOB_FLAGS 0
#endif

static void prepend(Arena *arena, Denial **list, const char *base, Strings glob) {
    Denial *denial = arena_alloc(arena, sizeof *denial);
    if (!denial)
        return;
    *denial = (Denial){base, glob, *list};
    *list = denial;
}

void denials_add_literal(Arena *arena, Denial **list, const char *path) {
    prepend(arena, list, path, (Strings){0});
}

bool denials_add(Arena *arena, Denial **list, const char *anchor, const char *pattern) {
    Strings parts = strings_split(arena, path_clean(arena, pattern), '/'), glob = {0};
    if (strlen(pattern) >= PATH_MAX || parts.count > GLOB_PARTS_MAX)
        return false;
    while (parts.count && text_equals(parts.items[parts.count - 1], "**"))
        parts.count--;
    const char *base = anchor;
    for (size_t i = 0; i < parts.count; i++) {
        if (glob.count || strpbrk(parts.items[i], "*?[\\"))
            strings_add(arena, &glob, parts.items[i]);
        else
            base = path_join(arena, base, parts.items[i]);
    }
    prepend(arena, list, path_clean(arena, base), glob);
    return true;
}

void denials_add_resolved(Arena *arena, Denial **list, PathResolver *resolve) {
    const char *resolved = *list ? resolve(arena, (*list)->base) : NULL;
    if (resolved && !text_equals(resolved, (*list)->base))
        prepend(arena, list, resolved, (*list)->glob);
}

/* Bit N of a set of states: the first N parts of the glob have matched. */
static uint64_t skip_empty_matches(const Strings *glob, uint64_t states) {
    for (size_t i = 0; i < glob->count; i++)
        if ((states >> i & 1) && text_equals(glob->items[i], "**"))
            states |= (uint64_t)2 << i;
    return states;
}

static uint64_t advance(const Strings *glob, uint64_t states, const char *name) {
    uint64_t next = 0;
    for (size_t i = 0; i < glob->count; i++) {
        const char *part = glob->items[i];
        if (!(states >> i & 1))
            continue;
        /* Equal text matches too: `[id]` is a common name for a folder. */
        if (text_equals(part, "**"))
            next |= (uint64_t)1 << i;
        else if (text_equals(part, name) || fnmatch(part, name, GLOB_FLAGS) == 0)
            next |= (uint64_t)2 << i;
    }
    return skip_empty_matches(glob, next);
}

typedef struct {
    size_t length; /* of the longest leading part of the path that matches; 0 for none */
    bool open;     /* something below the path could match */
} Match;

static Match match(const Denial *denial, const char *path) {
    const char *rest = path_under(path, denial->base);
    if (!rest)
        return (Match){.open = path_under(denial->base, path) != NULL};
    if (!denial->glob.count)
        return (Match){.length = strlen(denial->base)};
    Match found = {0};
    uint64_t complete = (uint64_t)1 << denial->glob.count;
    uint64_t states = skip_empty_matches(&denial->glob, 1);
    while (*rest && states) {
        char name[PATH_MAX];
        size_t length = strcspn(rest, "/");
        if (length >= sizeof name)
            return found;
        memcpy(name, rest, length);
        name[length] = '\0';
        states = advance(&denial->glob, states, name);
        if (states & complete)
            found.length = (size_t)(rest - path) + length;
        rest += length + (rest[length] == '/');
    }
    found.open = (states & ~complete) != 0;
    return found;
}

static size_t longest_match(const Denial *list, const char *path) {
    size_t longest = 0;
    for (; list; list = list->next) {
        size_t length = match(list, path).length;
        longest = length > longest ? length : longest;
    }
    return longest;
}

bool denials_hide(const Denials *denials, const char *path) {
    for (; denials; denials = denials->next) {
        size_t denied = longest_match(denials->read, path);
        if (denied && denied >= longest_match(denials->reopened, path))
            return true;
    }
    return false;
}

bool denials_protect(const Denials *denials, const char *path) {
    while (denials && !longest_match(denials->write, path))
        denials = denials->next;
    return denials != NULL;
}

bool denials_lift(const Denials *allowed, const Denials *denied, const char *path) {
    size_t lifted = longest_match(allowed->write, path);
    const Denial *denial;
    LIST_EACH(denial, lifted ? denied->write : NULL)
        if (strlen(denial->base) > lifted && match(denial, path).length)
            return false;
    return lifted != 0;
}

bool denials_hide_below(const Denials *denials, const char *directory) {
    const Denial *denial;
    for (; denials; denials = denials->next)
        LIST_EACH(denial, denials->read)
            if (match(denial, directory).open)
                return true;
    return false;
}
