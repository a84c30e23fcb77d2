#include "policy/mounts/plan.h"

#include "common/base/path.h"

#include <string.h>

Mount *plan_add(Arena *arena, Plan *plan, const Mount *mount) {
    Mount *added = arena_alloc(arena, sizeof *added);
    if (!added)
        return NULL;
    *added = *mount;
    added->next = NULL;
    *(plan->last ? &plan->last->next : &plan->first) = added;
    plan->count++;
    return plan->last = added;
}

const Mount *plan_find(const Plan *plan, Role role) {
    const Mount *mount = plan->first;
    while (mount && mount->role != role)
        mount = mount->next;
    return mount;
}

bool plan_needs_hold(const Plan *plan) {
    return plan_find(plan, ROLE_BIND) || plan_find(plan, ROLE_SOCKET);
}

bool plan_has_host_paths(const Plan *plan) {
    return plan_needs_hold(plan) || plan_find(plan, ROLE_SYSTEM);
}

bool mount_is_asked(const Mount *mount) {
    return mount->role <= ROLE_TMPFS;
}

bool mount_is_guard(const Mount *mount) {
    return mount->role == ROLE_GUARD || mount->role == ROLE_MASK || mount->role == ROLE_COVER;
}

const Mount *plan_above(const Plan *plan, const Mount *mount) {
    const Mount *nearest = NULL, *other;
    LIST_EACH(other, plan->first) {
        const char *rest = mount_is_asked(other) ? path_under(mount->target, other->target) : NULL;
        if (rest && *rest && (!nearest || path_under(other->target, nearest->target)))
            nearest = other;
    }
    return nearest;
}

size_t path_depth(const char *path) {
    size_t depth = *path && *path != '/';
    for (; *path; path++)
        depth += *path == '/' && path[1];
    return depth;
}

static BindRoot root_at(const Policy *policy, const Project *project, size_t index) {
    return index < policy->extra_root_count ? policy->extra_roots[index]
                                            : (BindRoot){.path = project->root};
}

BindRoot plan_root_of(const Policy *policy, const Project *project, const char *path) {
    BindRoot innermost = {0};
    for (size_t i = 0; i <= policy->extra_root_count; i++) {
        BindRoot root = root_at(policy, project, i);
        if (path_under(path, root.path) &&
            (!innermost.path || path_under(root.path, innermost.path)))
            innermost = root;
    }
    return innermost;
}

/* A root inside a writable one can be swapped like any other directory. */
static const char *unswappable_root(const Judge *judge, const char *innermost) {
    const char *outermost = innermost;
    for (size_t i = 0; i <= judge->policy->extra_root_count; i++) {
        BindRoot root = root_at(judge->policy, judge->project, i);
        if (!root.read_only && path_under(outermost, root.path))
            outermost = root.path;
    }
    return outermost;
}

/* Compose files name these by habit. Anyone may read them, and only root can swap them. */
bool plan_is_system_file(const char *source) {
    return text_among(source, "/dev/null /etc/localtime /etc/timezone");
}

bool plan_judge_source(Judge *judge, Mount *bind, Protection protection, bool pinned) {
    BindRoot root = plan_root_of(judge->policy, judge->project, bind->path);
    if (!root.path)
        return judge_refuse(judge, RULE_BIND_MOUNT,
                            "%s is outside the project (%s) and the extra bind roots; mount a path "
                            "inside them, use a named volume, or ask the user to add it to "
                            "extra-bind-roots",
                            bind->source, judge->project->root);
    if (protection == PROTECT_HIDDEN)
        return judge_refuse(judge, RULE_HIDDEN_PATH,
                            "%s is hidden from the agent, and so from its containers; mount "
                            "another path",
                            bind->source);
    bind->root = unswappable_root(judge, root.path);
    if (!pinned && !judge->policy->recheck_unpinned && !text_equals(bind->path, bind->root))
        return judge_refuse(judge, RULE_UNPINNED_BIND,
                            "%s %s cannot mount %s without following a link swapped in for it; "
                            "mount %s itself, upgrade to Docker 26 or Podman 4.5, or ask the user "
                            "to set `unpinned-binds: recheck`",
                            engine_kind_title(judge->engine->kind), judge->engine->version_text,
                            bind->source, bind->root);
    if (!bind->read_only && (root.read_only || protection == PROTECT_READ_ONLY)) {
        bind->read_only = true;
        judge_warn(judge, "%s is mounted read-only: it is %s", bind->source,
                   root.read_only ? "in a read-only bind root" : "a protected path");
    }
    return true;
}

static bool stands_in_for(const Mount *made, const Mount *needed) {
    if (made->role < needed->role || made->role > ROLE_MASK)
        return false;
    const char *rest = path_under(needed->target, made->target);
    if (!rest || !text_equals(rest, path_under(needed->path, made->path)))
        return false;
    /* A mask cannot change from a file to a directory, or back. */
    return made->role != ROLE_MASK || *rest || needed->required ||
           made->directory == needed->directory;
}

bool plan_suffices(Judge *judge, const Plan *made, const Plan *needed, Role least) {
    const Mount *need;
    LIST_EACH(need, needed->first) {
        if (need->role < least || need->role > ROLE_MASK)
            continue;
        const Mount *have = made->first;
        while (have && !stands_in_for(have, need))
            have = have->next;
        if (!have)
            return judge_refuse(judge,
                                need->role == ROLE_MASK ? RULE_HIDDEN_PATH : RULE_PROTECTED_PATH,
                                "%s needs a guard that this container was created without; remove "
                                "the container and create it again (with Compose: up "
                                "--force-recreate)",
                                need->path);
    }
    return true;
}

const Mount *plan_tmpfs_cover(const Plan *plan) {
    const Mount *cover, *other;
    LIST_EACH(cover, plan->first)
        if (cover->role == ROLE_COVER)
            LIST_EACH(other, plan->first)
                if (other->role == ROLE_TMPFS && text_equals(other->target, cover->target))
                    return cover;
    return NULL;
}

size_t plan_guarded_depth(const Plan *plan) {
    size_t deepest = 0;
    const Mount *mount;
    LIST_EACH(mount, plan->first)
        if (mount->guarded && path_depth(mount->target) > deepest)
            deepest = path_depth(mount->target);
    return deepest;
}

/* Runtimes mount in order of depth, and only a directory can hide a link. */
static bool can_misplace(const Mount *mount, size_t guarded_depth) {
    return mount_is_asked(mount) && mount->directory && path_depth(mount->target) <= guarded_depth;
}

bool plan_judge_targets(Judge *judge, const Plan *plan) {
    size_t depth = plan_guarded_depth(plan);
    const Mount *mount;
    LIST_EACH(mount, plan->first) {
        const Mount *above = can_misplace(mount, depth) ? plan_above(plan, mount) : NULL;
        const char *volume = above && above->role == ROLE_VOLUME ? above->target : NULL;
        if (mount->guarded && text_starts(mount->target, "/dev/"))
            volume = "/dev";
        if (volume)
            return judge_refuse(judge, RULE_PROTECTED_PATH,
                                "the mount at %s lies inside the volume at %s, where a link could "
                                "divert the guards of protected paths; mount it somewhere else",
                                mount->target, volume);
    }
    return true;
}

static void add_with_parents(Arena *arena, Strings *paths, const char *path) {
    for (const char *end = path; *end;) {
        end += 1 + strcspn(end + 1, "/");
        const char *part = arena_slice(arena, path, (size_t)(end - path));
        if (!strings_have(paths, part))
            strings_add(arena, paths, part);
    }
}

Strings plan_paths_to_probe(Arena *arena, const Plan *plan) {
    size_t depth = plan_guarded_depth(plan);
    Strings paths = {0};
    const Mount *mount;
    LIST_EACH(mount, plan->first) {
        if (!can_misplace(mount, depth))
            continue;
        /* A target inside a bind is reached through host paths, which the hold checks. */
        const Mount *above = plan_above(plan, mount);
        if (!above || above->role != ROLE_BIND)
            add_with_parents(arena, &paths, mount->target);
    }
    if (depth > 1)
        add_with_parents(arena, &paths, "/dev/shm");
    return paths;
}
