/* Lays guards over the protected and hidden paths inside a plan's binds. */
#include "policy/mounts/plan.h"

#include "common/base/path.h"

#include <string.h>

typedef struct {
    Judge *judge;
    Plan *plan;
    Mount *bind;
    const Mount *before; /* the plan's last mount when this bind's turn came */
    bool sub_paths;      /* whether they may be mounted at all */
} Guarding;

static const char *target_of(const Guarding *guarding, const char *path) {
    const Mount *bind = guarding->bind;
    return path_join(guarding->judge->arena, bind->target, path_under(path, bind->path));
}

static const char *path_of(Arena *arena, const Mount *bind, const char *target) {
    return path_join(arena, bind->path, path_under(target, bind->target));
}

static const Mount *added_at(const Guarding *guarding, const char *path) {
    const Mount *mount = guarding->before->next;
    while (mount && !text_equals(mount->path, path))
        mount = mount->next;
    return mount;
}

/* The strongest guard or mask that this bind already has at or above @path. */
static Role guard_over(const Guarding *guarding, const char *path) {
    Role strongest = ROLE_BIND;
    const Mount *mount;
    LIST_EACH(mount, guarding->before->next)
        if (mount->role >= ROLE_GUARD && mount->role <= ROLE_MASK && mount->role > strongest &&
            path_under(path, mount->path))
            strongest = mount->role;
    return strongest;
}

static void add(Guarding *guarding, Mount mount) {
    mount.target = target_of(guarding, mount.path);
    mount.root = guarding->bind->root;
    mount.read_only = mount.role != ROLE_PARENT;
    plan_add(guarding->judge->arena, guarding->plan, &mount);
}

static void add_parents(Guarding *guarding, const char *path) {
    const Mount *bind = guarding->bind;
    if (bind->read_only || !guarding->sub_paths || guard_over(guarding, path) != ROLE_BIND)
        return;
    const char *rest = path_under(path, bind->path);
    for (const char *slash = rest; (slash = strchr(slash, '/')); slash++) {
        const char *parent = arena_slice(guarding->judge->arena, path, (size_t)(slash - path));
        if (!guarding->judge->arena->failed && !added_at(guarding, parent))
            add(guarding, (Mount){.role = ROLE_PARENT, .path = parent, .directory = true});
    }
}

/* The outermost of the client's mounts that lies inside this bind, at or above @target. */
static const Mount *cover_of(const Guarding *guarding, const char *target) {
    const Mount *outermost = NULL, *mount;
    LIST_EACH(mount, guarding->plan->first) {
        if (!mount_is_asked(mount))
            break;
        if (mount != guarding->bind && path_under(mount->target, guarding->bind->target) &&
            path_under(target, mount->target) &&
            (!outermost || path_under(outermost->target, mount->target)))
            outermost = mount;
    }
    return outermost;
}

static void add_cover(Guarding *guarding, const Mount *cover, const SensitivePath *sensitive) {
    const char *path = path_of(guarding->judge->arena, guarding->bind, cover->target);
    if (guarding->judge->arena->failed || added_at(guarding, path))
        return;
    add_parents(guarding, path);
    add(guarding, (Mount){.role = ROLE_COVER,
                          .path = path,
                          .directory = cover->directory,
                          .required = sensitive->required});
}

static bool is_directory(const SensitivePath *sensitive) {
    Shape shape = sensitive->shape == SHAPE_ABSENT ? sensitive->expected : sensitive->shape;
    return shape == SHAPE_ABSENT ? names_suggest_directory(path_name(sensitive->path))
                                 : shape != SHAPE_FILE;
}

static bool guard_path(Guarding *guarding, const SensitivePath *sensitive) {
    Mount *bind = guarding->bind;
    bool hide = sensitive->protection == PROTECT_HIDDEN,
         required = sensitive->required && !bind->read_only;
    Role outer_guard = guard_over(guarding, sensitive->path);
    if (outer_guard == ROLE_MASK || (!hide && (bind->read_only || outer_guard == ROLE_GUARD)))
        return true;
    required = required && outer_guard == ROLE_BIND;
    const Mount *cover = cover_of(guarding, target_of(guarding, sensitive->path));
    if (sensitive->shape == SHAPE_ABSENT && !required) {
        if (hide && !cover && !added_at(guarding, sensitive->path))
            add(guarding, (Mount){.role = ROLE_ABSENT, .path = sensitive->path});
        return true;
    }
    if (sensitive->shape == SHAPE_LINK && !cover) {
        /* The target of a hidden link is listed as a sensitive path of its own. */
        return (hide && !required) ||
               judge_refuse(guarding->judge, RULE_PROTECTED_PATH,
                            "%s is protected but is a symbolic link, or lies behind one, which a "
                            "container could replace; mount %s read-only, mount a folder beside "
                            "it, or ask the user to list it in writable-paths",
                            sensitive->path, bind->source);
    }
    bind->guarded = true;
    if (cover) {
        add_cover(guarding, cover, sensitive);
        return true;
    }
    add_parents(guarding, sensitive->path);
    add(guarding, (Mount){.role = hide || !guarding->sub_paths ? ROLE_MASK : ROLE_GUARD,
                          .path = sensitive->path,
                          .directory = is_directory(sensitive),
                          .required = required});
    return true;
}

static void add_points(Guarding *guarding) {
    const Mount *mount;
    LIST_EACH(mount, guarding->plan->first) {
        if (!mount_is_asked(mount))
            break;
        if (plan_above(guarding->plan, mount) != guarding->bind)
            continue;
        const char *path = path_of(guarding->judge->arena, guarding->bind, mount->target);
        if (guarding->judge->arena->failed || added_at(guarding, path))
            continue;
        bool writable = !guarding->bind->read_only && guard_over(guarding, path) == ROLE_BIND;
        add(guarding, (Mount){.role = ROLE_POINT,
                              .path = path,
                              .directory = mount->directory,
                              .required = writable});
    }
}

static bool judge_asked(Judge *judge, const Plan *plan) {
    const Mount *mount, *other;
    LIST_EACH(mount, plan->first) {
        if (path_under(mount->target, PRIVATE_TARGET) || text_equals(mount->target, "/"))
            return judge_refuse(judge, RULE_BIND_MOUNT,
                                "nothing can be mounted at %s; choose "
                                "another target",
                                mount->target);
        LIST_EACH(other, mount->next)
            if ((mount->source || other->source) && text_equals(mount->target, other->target))
                return judge_fail(judge, 400, "duplicate mount point: %s", mount->target);
    }
    return true;
}

static bool within_limit(Judge *judge, const Plan *plan) {
    return plan->count <= PLAN_MOUNTS_MAX ||
           judge_refuse(judge, RULE_BIND_MOUNT,
                        "these binds and the guards inside them need more than %d mounts; mount "
                        "smaller folders, or lay a volume over the folder with the most protected "
                        "or hidden paths",
                        PLAN_MOUNTS_MAX);
}

bool plan_add_guards(Judge *judge, Plan *plan, const SensitivePath *paths, bool pinned) {
    if (!within_limit(judge, plan) || !judge_asked(judge, plan))
        return false;
    Guarding guarding = {
        .judge = judge, .plan = plan, .sub_paths = pinned || judge->policy->recheck_unpinned};
    LIST_EACH(guarding.bind, plan->first) {
        if (guarding.bind->role != ROLE_BIND || !guarding.bind->directory)
            continue;
        guarding.before = plan->last;
        const SensitivePath *sensitive;
        LIST_EACH(sensitive, paths) {
            const char *rest = path_under(sensitive->path, guarding.bind->path);
            if (rest && *rest && !(guard_path(&guarding, sensitive) && within_limit(judge, plan)))
                return false;
        }
        add_points(&guarding);
    }
    return within_limit(judge, plan) && plan_judge_targets(judge, plan);
}
