#include "gateway/agents/claude/denials.h"

#include "common/base/path.h"
#include "common/system/resolve.h"

#include <string.h>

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

static void add_pattern(Collector *collector, Denial **list, const char *anchor,
                        const char *pattern) {
    Arena *arena = collector->arena;
    if (!denials_add(arena, list, anchor, pattern)) {
        complain(collector, arena_format(arena, "the path \"%.40s...\" is too long", pattern));
        return;
    }
    /* A link that the agent can plant must not lift a denial. */
    bool lifts = list == &collector->denials->reopened;
    if (!(lifts && *list && path_under((*list)->base, collector->settings->root)))
        denials_add_resolved(arena, list, resolve_links);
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
    const char *target = resolve_links(collector->arena, collector->file->path);
    if (!text_equals(target, collector->file->path))
        denials_add_literal(collector->arena, &denials->write, target);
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
