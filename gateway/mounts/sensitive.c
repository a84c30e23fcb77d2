#include "gateway/mounts/sensitive.h"

#include "common/base/path.h"
#include "common/system/resolve.h"

#include <fnmatch.h>
#include <string.h>

typedef struct {
    Judge *judge;
    const Gateway *gateway;
    Denial **list;
    bool lifts;
} Adding;

static bool add_under(const Adding *adding, const char *anchor, const char *pattern) {
    Arena *arena = adding->judge->arena;
    if (!denials_add(arena, adding->list, anchor, pattern))
        return judge_refuse(adding->judge, RULE_BIND_MOUNT,
                            "the policy's path %s is too long; ask the user to shorten it",
                            pattern);
    /* Links are not followed for `writable`: the agent could plant one to lift the protection of
     * its target. */
    if (!adding->lifts)
        denials_add_resolved(arena, adding->list, resolve_links);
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

static void add_built_in_path(Arena *arena, Denial **list, const char *anchor,
                              const char *pattern) {
    denials_add(arena, list, anchor, pattern);
    denials_add_resolved(arena, list, resolve_links);
}

static void protect_built_in(Arena *arena, Sensitive *sensitive, const char *directory,
                             const char *name) {
    if (!denials_protect(&sensitive->writable, path_join(arena, directory, name)))
        add_built_in_path(arena, &sensitive->own.write, directory, name);
}

static void add_built_in(Arena *arena, const Gateway *gateway, Sensitive *sensitive) {
    const char *root = gateway->project.root;
    for (const GuardedName *row = guarded_names; row->name; row++) {
        if (row->required && row->protection == PROTECT_HIDDEN)
            add_built_in_path(arena, &sensitive->own.read, root, row->name);
        else if (row->required)
            protect_built_in(arena, sensitive, root, row->name);
    }
    /* Claude Code also reads these two from the directories above the project. */
    for (const char *above = path_parent(arena, root);
         plan_root_of(sensitive->policy, sensitive->project, above).path &&
         !text_equals(above, "/");
         above = path_parent(arena, above)) {
        protect_built_in(arena, sensitive, above, ".claude");
        protect_built_in(arena, sensitive, above, ".mcp.json");
    }
    /* Claude Code's worktrees are projects too, but lie deeper than a scan goes. */
    add_built_in_path(arena, &sensitive->own.read, root, ".claude/worktrees/*/" RUN_DIRECTORY_NAME);
    if (!text_equals(gateway->run_directory, root))
        denials_add_literal(arena, &sensitive->own.read, gateway->run_directory);
}

static void summarise_list(Sensitive *sensitive, Text *all, const Denial *list) {
    Arena *arena = all->arena;
    const Denial *denial;
    LIST_EACH(denial, list) {
        const Strings *glob = &denial->glob;
        text_add_format(all, "%s/%s\n", denial->base, strings_join(arena, glob, "/"));
        if (glob->count && !strings_have(&sensitive->endings, glob->items[glob->count - 1]))
            strings_add(arena, &sensitive->endings, glob->items[glob->count - 1]);
    }
    text_add_char(all, '\n');
}

/* Fills in `endings` and `fingerprint`. */
static void summarise(Arena *arena, Sensitive *sensitive) {
    Text all = {.arena = arena};
    const Denials *agent;
    LIST_EACH(agent, sensitive->agents) {
        summarise_list(sensitive, &all, agent->read);
        summarise_list(sensitive, &all, agent->write);
        summarise_list(sensitive, &all, agent->reopened);
    }
    summarise_list(sensitive, &all, sensitive->own.read);
    summarise_list(sensitive, &all, sensitive->own.write);
    summarise_list(sensitive, &all, sensitive->writable.write);
    for (size_t i = 0; i < sensitive->policy->extra_root_count; i++)
        text_add_format(&all, "%d %s\n", sensitive->policy->extra_roots[i].read_only,
                        sensitive->policy->extra_roots[i].path);
    sensitive->fingerprint = text_hash(text_string(&all));
}

bool sensitive_load(Judge *judge, const Gateway *gateway, Sensitive *sensitive) {
    const Policy *policy = judge->policy;
    *sensitive = (Sensitive){.policy = policy, .project = judge->project};
    const char *problem = gateway->read_denials(judge->arena, gateway->home, judge->project->root,
                                                &sensitive->agents);
    if (problem)
        return judge_refuse(judge, RULE_HIDDEN_PATH,
                            "%s; nothing is mounted until the user has mended that", problem);
    if (!add_patterns((Adding){judge, gateway, &sensitive->writable.write, .lifts = true},
                      &policy->writable_paths) ||
        !add_patterns((Adding){judge, gateway, &sensitive->own.write}, &policy->protected_paths) ||
        !add_patterns((Adding){judge, gateway, &sensitive->own.read}, &policy->hidden_paths))
        return false;
    add_built_in(judge->arena, gateway, sensitive);
    summarise(judge->arena, sensitive);
    return !judge->arena->failed || judge_out_of_memory(judge);
}

void sensitive_hide(Arena *arena, Sensitive *sensitive, const char *path) {
    denials_add_literal(arena, &sensitive->own.read, path);
}

void sensitive_protect(Arena *arena, Sensitive *sensitive, const char *path) {
    denials_add_literal(arena, &sensitive->own.write, path);
}

bool sensitive_is_lifted(const Sensitive *sensitive, const char *path) {
    return denials_lift(&sensitive->writable, &sensitive->own, path);
}

Protection sensitive_protection(const Sensitive *sensitive, const char *path) {
    BindRoot root = plan_root_of(sensitive->policy, sensitive->project, path);
    Protection named = root.path ? names_protection(path_under(path, root.path)) : PROTECT_NONE;
    if (named == PROTECT_HIDDEN || denials_hide(sensitive->agents, path) ||
        denials_hide(&sensitive->own, path))
        return PROTECT_HIDDEN;
    if (root.read_only || denials_protect(sensitive->agents, path))
        return PROTECT_READ_ONLY;
    bool listed = named == PROTECT_READ_ONLY || denials_protect(&sensitive->own, path);
    return listed && !sensitive_is_lifted(sensitive, path) ? PROTECT_READ_ONLY : PROTECT_NONE;
}

static void add_named(Arena *arena, const Sensitive *sensitive, const char *path, bool required,
                      SensitivePath **named) {
    Protection protection = sensitive_protection(sensitive, path);
    SensitivePath *entry = protection ? arena_alloc(arena, sizeof *entry) : NULL;
    if (!entry)
        return;
    *entry = (SensitivePath){
        .path = path, .protection = protection, .required = required, .next = *named};
    *named = entry;
}

/* A container must not create what may not be written, nor the run directory. */
static void add_plain_paths(Arena *arena, const Sensitive *sensitive, const Denial *list,
                            bool of_writes, SensitivePath **named) {
    const Denial *denial;
    LIST_EACH(denial, list)
        if (!denial->glob.count)
            add_named(arena, sensitive, denial->base,
                      of_writes || text_equals(path_name(denial->base), RUN_DIRECTORY_NAME), named);
}

SensitivePath *sensitive_named(Arena *arena, const Sensitive *sensitive) {
    SensitivePath *named = NULL;
    const Denials *agent;
    LIST_EACH(agent, sensitive->agents) {
        add_plain_paths(arena, sensitive, agent->write, true, &named);
        add_plain_paths(arena, sensitive, agent->read, false, &named);
    }
    add_plain_paths(arena, sensitive, sensitive->own.write, true, &named);
    add_plain_paths(arena, sensitive, sensitive->own.read, false, &named);
    for (size_t i = 0; i < sensitive->policy->extra_root_count; i++)
        add_named(arena, sensitive, sensitive->policy->extra_roots[i].path, false, &named);
    return named;
}

bool sensitive_may_match(const Sensitive *sensitive, const char *name) {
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

Protection sensitive_protection_found(const Sensitive *sensitive, const char *path, Shape shape) {
    Protection protection = sensitive_protection(sensitive, path);
    size_t limit = shape == SHAPE_FILE ? NAME_DEPTH_FILE : NAME_DEPTH_DIRECTORY;
    return protection == PROTECT_READ_ONLY && search_depth(sensitive, path) > limit ? PROTECT_NONE
                                                                                    : protection;
}

bool sensitive_search_below(const Sensitive *sensitive, const char *directory,
                            Protection protection) {
    if (protection == PROTECT_HIDDEN)
        return false;
    if (denials_hide_below(sensitive->agents, directory) ||
        denials_hide_below(&sensitive->own, directory))
        return true;
    return protection == PROTECT_NONE && search_depth(sensitive, directory) < NAME_DEPTH_FILE &&
           !text_equals(path_name(directory), "node_modules");
}
