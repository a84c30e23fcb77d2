#include "gateway/sandbox/denials.h"

#include "common/base/path.h"
#include "common/system/resolve.h"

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

typedef struct {
    Arena *arena;
    const Settings *settings;
    const SettingsFile *file;
    Denials *denials;
    const char *problem;
    bool managed_reads_only;
} Collector;

static void complain(Collector *collector, const char *cause) {
    Arena *arena = collector->arena;
    collector->problem =
        arena_format(arena, "cannot read Claude Code's settings in %s: %s",
                     text_printable(arena, collector->file->path), text_printable(arena, cause));
}

const char *denials_resolve(Arena *arena, const char *path) {
    return resolve_path(arena, path).path;
}

static void prepend(Arena *arena, Denial **list, const char *base, Strings glob) {
    Denial *denial = arena_alloc(arena, sizeof *denial);
    if (!denial)
        return;
    *denial = (Denial){base, glob, *list};
    *list = denial;
}

static bool add_as_written(Arena *arena, Denial **list, const char *anchor, const char *pattern) {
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

/* Lists the first of @list again, with its links resolved. */
static void add_resolved(Arena *arena, Denial **list) {
    const char *resolved = *list ? denials_resolve(arena, (*list)->base) : NULL;
    if (resolved && !text_equals(resolved, (*list)->base))
        prepend(arena, list, resolved, (*list)->glob);
}

bool denials_add(Arena *arena, Denial **list, const char *anchor, const char *pattern) {
    if (!add_as_written(arena, list, anchor, pattern))
        return false;
    add_resolved(arena, list);
    return true;
}

static void add_pattern(Collector *collector, Denial **list, const char *anchor,
                        const char *pattern) {
    Arena *arena = collector->arena;
    if (!add_as_written(arena, list, anchor, pattern)) {
        complain(collector, arena_format(arena, "the path \"%.40s...\" is too long", pattern));
        return;
    }
    /* A link that the agent can plant must not lift a denial. */
    bool lifts = list == &collector->denials->reopened;
    if (!(lifts && *list && path_under((*list)->base, collector->settings->root)))
        add_resolved(arena, list);
}

/* `/x` and `//x` are absolute here. */
static void add_sandbox_path(Collector *collector, Denial **list, const char *entry) {
    if (text_equals(entry, "~") || text_starts(entry, "~/"))
        add_pattern(collector, list, collector->settings->home, entry + 1);
    else if (*entry)
        add_pattern(collector, list, *entry == '/' ? "/" : collector->file->anchor, entry);
}

/* Here only `//x` is absolute, and a lone name matches at any depth, as in .gitignore. */
static void add_rule_path(Collector *collector, Denial **list, const char *entry) {
    Arena *arena = collector->arena;
    if (text_starts(entry, "//") || text_starts(entry, "~/") || text_equals(entry, "~")) {
        add_sandbox_path(collector, list, entry);
    } else if (*entry == '/') {
        add_pattern(collector, list, collector->file->anchor, entry);
    } else if (*entry && *entry != '!') {
        const char *clean = path_clean(arena, entry), *rest = strchr(clean, '/');
        const char *root = collector->settings->root;
        add_pattern(collector, list, root, clean);
        bool lone = !rest || text_equals(rest, "/**");
        if (lone && !text_among(clean, ". .. ../** **"))
            add_pattern(collector, list, root, arena_format(arena, "**/%s", clean));
    }
}

static void add_rule(Collector *collector, const char *rule) {
    Denials *denials = collector->denials;
    Arena *arena = collector->arena;
    rule += strspn(rule, " \t");
    const char *open = strchr(rule, '('), *close = strrchr(rule, ')');
    const char *tool = arena_slice(arena, rule, strcspn(rule, "( "));
    bool reads = text_equals_folded(tool, "Read");
    if (!open || !(reads || text_equals_folded(tool, "Edit") || text_equals_folded(tool, "Write")))
        return;
    if (!close || close < open) {
        complain(collector, arena_format(arena, "the rule \"%s\" lacks its \")\"", rule));
        return;
    }
    open += 1 + strspn(open + 1, " ");
    while (close > open && close[-1] == ' ')
        close--;
    add_rule_path(collector, reads ? &denials->read : &denials->write,
                  arena_slice(arena, open, (size_t)(close - open)));
}

/* A value of another type is a denial that the user meant and that would be missed. */
static const Json *typed(Collector *collector, const Json *value, JsonType type, const char *name) {
    if (json_is(value, type))
        return value;
    static const char *const wanted[] = {[JSON_BOOL] = "true or false",
                                         [JSON_STRING] = "a string",
                                         [JSON_ARRAY] = "a list",
                                         [JSON_OBJECT] = "an object"};
    if (value && value->type != JSON_NULL)
        complain(collector, arena_format(collector->arena, "%s must be %s", name, wanted[type]));
    return NULL;
}

static const Json *member(Collector *collector, const Json *object, const char *key,
                          JsonType type) {
    return typed(collector, json_get(object, key), type, key);
}

static void add_sandbox_paths(Collector *collector, Denial **list, const Json *filesystem,
                              const char *key) {
    const char *name = arena_format(collector->arena, "each entry of %s", key);
    JSON_EACH(entry, member(collector, filesystem, key, JSON_ARRAY))
        if (typed(collector, entry, JSON_STRING, name))
            add_sandbox_path(collector, list, entry->text);
}

static void collect_file(Collector *collector) {
    Denials *denials = collector->denials;
    const Json *content = collector->file->content;
    const Json *permissions = member(collector, content, "permissions", JSON_OBJECT);
    JSON_EACH(rule, member(collector, permissions, "deny", JSON_ARRAY))
        if (typed(collector, rule, JSON_STRING, "each entry of deny"))
            add_rule(collector, rule->text);

    const Json *sandbox = member(collector, content, "sandbox", JSON_OBJECT);
    const Json *filesystem = member(collector, sandbox, "filesystem", JSON_OBJECT);
    add_sandbox_paths(collector, &denials->read, filesystem, "denyRead");
    add_sandbox_paths(collector, &denials->write, filesystem, "denyWrite");
    if (collector->file->managed || !collector->managed_reads_only)
        add_sandbox_paths(collector, &denials->reopened, filesystem, "allowRead");

    const Json *credentials = member(collector, sandbox, "credentials", JSON_OBJECT);
    JSON_EACH(entry, member(collector, credentials, "files", JSON_ARRAY)) {
        const Json *file = typed(collector, entry, JSON_OBJECT, "each entry of credentials.files");
        const Json *path = member(collector, file, "path", JSON_STRING);
        if (path)
            add_sandbox_path(collector, &denials->read, path->text);
    }

    /* The sandbox also protects the target of a settings file that is a link. */
    const char *target = denials_resolve(collector->arena, collector->file->path);
    if (!text_equals(target, collector->file->path))
        prepend(collector->arena, &denials->write, target, (Strings){0});
}

bool denials_collect(Arena *arena, const Settings *settings, Denials *denials,
                     const char **problem) {
    *denials = (Denials){0};
    Collector collector = {.arena = arena, .settings = settings, .denials = denials};
    LIST_EACH(collector.file, settings->files)
        if (collector.file->managed)
            collector.managed_reads_only |= json_is_true(
                member(&collector, JSON_AT(collector.file->content, "sandbox", "filesystem"),
                       "allowManagedReadPathsOnly", JSON_BOOL));
    LIST_EACH(collector.file, settings->files)
        collect_file(&collector);
    *problem = arena->failed ? "out of memory" : collector.problem;
    return !*problem;
}

bool denials_load(Arena *arena, const char *home, const char *root, Denials *denials,
                  const char **problem) {
    Settings settings;
    return settings_load(arena, home, root, &settings, problem) &&
           denials_collect(arena, &settings, denials, problem);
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
    size_t denied = longest_match(denials->read, path);
    return denied && denied >= longest_match(denials->reopened, path);
}

bool denials_protect(const Denials *denials, const char *path) {
    return longest_match(denials->write, path) > 0;
}

bool denials_reach_below(const Denial *list, const char *directory) {
    for (; list; list = list->next)
        if (match(list, directory).open)
            return true;
    return false;
}
