#include "gateway/binds/sensitive.h"

#include "common/base/path.h"

#include <fnmatch.h>
#include <string.h>

typedef struct {
    Judge *judge;
    const Gateway *gateway;
    Denial **list;
    bool lifts;
} Adding;

static bool add_under(const Adding *adding, const char *anchor, const char *pattern) {
    Denial **list = adding->list, *before = *list;
    if (!denials_add(adding->judge->arena, list, anchor, pattern))
        return judge_refuse(adding->judge, RULE_BIND_MOUNT,
                            "the policy's path %s is too long; ask the user to shorten it",
                            pattern);
    /* A link that the agent can plant must not lift anything: drop the resolved twin. */
    if (adding->lifts && *list != before && (*list)->next != before)
        *list = (*list)->next;
    return true;
}

/* A lone name counts at any depth in every root; another relative path is the project's. */
static bool add_pattern(const Adding *adding, const char *pattern) {
    Arena *arena = adding->judge->arena;
    const Policy *policy = adding->judge->policy;
    if (text_starts(pattern, "~/"))
        return add_under(adding, adding->gateway->home, pattern + 2);
    const char *clean = path_clean(arena, pattern), *root = adding->gateway->project.root;
    bool added = add_under(adding, *pattern == '/' ? "/" : root, clean);
    if (strchr(clean, '/') || text_starts(pattern, "./") || text_among(clean, ". .. **"))
        return added;
    const char *anywhere = arena_format(arena, "**/%s", clean);
    for (size_t i = 0; i < policy->extra_root_count; i++)
        added = added && add_under(adding, policy->extra_roots[i].path, anywhere);
    return added && add_under(adding, root, anywhere);
}

static bool add_patterns(Adding adding, const Strings *patterns) {
    for (size_t i = 0; i < patterns->count; i++)
        if (!add_pattern(&adding, patterns->items[i]))
            return false;
    return true;
}

/* A path that holds no pattern, whatever its characters. */
static void add_literal(Arena *arena, Denial **list, const char *path) {
    Denial *denial = arena_alloc(arena, sizeof *denial);
    if (!denial)
        return;
    *denial = (Denial){.base = path, .next = *list};
    *list = denial;
}

static void add_built_in(Arena *arena, const Gateway *gateway, Sensitive *sensitive) {
    const char *root = gateway->project.root;
    for (const GuardedName *row = guarded_names; row->name; row++) {
        const char *path = path_join(arena, root, row->name);
        if (!row->required ||
            (row->care == CARE_PROTECT && denials_protect(&sensitive->writable, path)))
            continue;
        Denial **list = row->care == CARE_HIDE ? &sensitive->own.read : &sensitive->own.write;
        denials_add(arena, list, root, row->name);
    }
    /* Claude Code also reads these two from the directories above the project. */
    for (const char *above = path_parent(arena, root);
         plan_root_of(sensitive->policy, sensitive->project, above).path &&
         !text_equals(above, "/");
         above = path_parent(arena, above)) {
        denials_add(arena, &sensitive->own.write, above, ".claude");
        denials_add(arena, &sensitive->own.write, above, ".mcp.json");
    }
    /* Claude Code's worktrees are projects too, but lie deeper than a scan goes. */
    denials_add(arena, &sensitive->own.read, root, ".claude/worktrees/*/" RUN_DIRECTORY_NAME);
    if (!text_equals(gateway->run_directory, root))
        add_literal(arena, &sensitive->own.read, gateway->run_directory);
}

static void summarise(Arena *arena, Sensitive *sensitive) {
    const Denial *const lists[] = {sensitive->claude.read,     sensitive->claude.write,
                                   sensitive->claude.reopened, sensitive->own.read,
                                   sensitive->own.write,       sensitive->writable.write};
    Text all = {.arena = arena};
    for (size_t i = 0; i < COUNT(lists); i++) {
        const Denial *denial;
        LIST_EACH(denial, lists[i]) {
            const Strings *glob = &denial->glob;
            text_add_format(&all, "%zu %s/%s\n", i, denial->base, strings_join(arena, glob, "/"));
            if (glob->count && !strings_have(&sensitive->endings, glob->items[glob->count - 1]))
                strings_add(arena, &sensitive->endings, glob->items[glob->count - 1]);
        }
    }
    for (size_t i = 0; i < sensitive->policy->extra_root_count; i++)
        text_add_format(&all, "%d %s\n", sensitive->policy->extra_roots[i].read_only,
                        sensitive->policy->extra_roots[i].path);
    sensitive->fingerprint = text_hash(text_string(&all));
}

bool sensitive_load(Judge *judge, const Gateway *gateway, Sensitive *sensitive) {
    const Policy *policy = judge->policy;
    *sensitive = (Sensitive){.policy = policy, .project = judge->project};
    const char *problem = NULL;
    if (!denials_load(judge->arena, gateway->home, judge->project->root, &sensitive->claude,
                      &problem))
        return judge_refuse(judge, RULE_HIDDEN_PATH,
                            "%s; nothing is mounted until the user has mended that", problem);
    if (!add_patterns((Adding){judge, gateway, &sensitive->writable.write, .lifts = true},
                      &policy->writable_paths) ||
        !add_patterns((Adding){judge, gateway, &sensitive->own.write}, &policy->protected_paths) ||
        !add_patterns((Adding){judge, gateway, &sensitive->own.read}, &policy->hidden_paths))
        return false;
    add_built_in(judge->arena, gateway, sensitive);
    summarise(judge->arena, sensitive);
    return !judge->arena->failed || judge_fail(judge, 500, "out of memory");
}

void sensitive_hide(Arena *arena, Sensitive *sensitive, const char *path) {
    add_literal(arena, &sensitive->own.read, path);
}

Care sensitive_care(const Sensitive *sensitive, const char *path) {
    BindRoot root = plan_root_of(sensitive->policy, sensitive->project, path);
    Care named = root.path ? names_care(path_under(path, root.path)) : CARE_NONE;
    if (named == CARE_HIDE || denials_hide(&sensitive->claude, path) ||
        denials_hide(&sensitive->own, path))
        return CARE_HIDE;
    if (root.read_only || denials_protect(&sensitive->claude, path))
        return CARE_PROTECT;
    bool listed = named == CARE_PROTECT || denials_protect(&sensitive->own, path);
    return listed && !denials_protect(&sensitive->writable, path) ? CARE_PROTECT : CARE_NONE;
}

static void add_named(Arena *arena, const Sensitive *sensitive, const char *path, bool required,
                      Spot **spots) {
    Care care = sensitive_care(sensitive, path);
    Spot *spot = care ? arena_alloc(arena, sizeof *spot) : NULL;
    if (!spot)
        return;
    *spot = (Spot){.path = path, .care = care, .required = required, .next = *spots};
    *spots = spot;
}

Spot *sensitive_named(Arena *arena, const Sensitive *sensitive) {
    const Denial *const lists[] = {sensitive->claude.write, sensitive->own.write,
                                   sensitive->claude.read, sensitive->own.read};
    Spot *spots = NULL;
    for (size_t i = 0; i < COUNT(lists); i++) {
        const Denial *denial;
        LIST_EACH(denial, lists[i])
            if (!denial->glob.count)
                add_named(arena, sensitive, denial->base,
                          i < 2 || text_equals(path_name(denial->base), RUN_DIRECTORY_NAME),
                          &spots);
    }
    for (size_t i = 0; i < sensitive->policy->extra_root_count; i++)
        add_named(arena, sensitive, sensitive->policy->extra_roots[i].path, false, &spots);
    return spots;
}

bool sensitive_suspects(const Sensitive *sensitive, const char *name) {
    for (size_t i = 0; i < sensitive->endings.count; i++) {
        const char *ending = sensitive->endings.items[i];
        if (text_equals(ending, name) || fnmatch(ending, name, FNM_CASEFOLD) == 0)
            return true;
    }
    return names_find(name, strlen(name)) != NULL;
}

/* How far @path lies below its root; past any limit inside node_modules, which the sandbox skips.
 */
static size_t search_depth(const Sensitive *sensitive, const char *path) {
    const char *root = plan_root_of(sensitive->policy, sensitive->project, path).path;
    const char *rest = root ? path_under(path, root) : "";
    return text_starts(rest, "node_modules/") || strstr(rest, "/node_modules/") ? SIZE_MAX
                                                                                : path_depth(rest);
}

Care sensitive_care_found(const Sensitive *sensitive, const char *path, Shape shape) {
    Care care = sensitive_care(sensitive, path);
    size_t limit = shape == SHAPE_FILE ? NAME_DEPTH_FILE : NAME_DEPTH_DIRECTORY;
    return care == CARE_PROTECT && search_depth(sensitive, path) > limit ? CARE_NONE : care;
}

bool sensitive_care_below(const Sensitive *sensitive, const char *directory, Care care) {
    if (care == CARE_HIDE)
        return false;
    if (denials_reach_below(sensitive->claude.read, directory) ||
        denials_reach_below(sensitive->own.read, directory))
        return true;
    return care == CARE_NONE && search_depth(sensitive, directory) < NAME_DEPTH_FILE &&
           !text_equals(path_name(directory), "node_modules");
}
