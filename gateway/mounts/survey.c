#include "gateway/mounts/survey.h"

#include "common/base/path.h"
#include "common/system/resolve.h"
#include "gateway/mounts/beneath.h"
#include "gateway/mounts/nested.h"
#include "gateway/mounts/referenced.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    LINK_ROUNDS_MAX = 4,
    MASKS_NAMED_MAX = 5
};

bool survey_refuse_changed(Judge *judge, const char *path, Shape shape) {
    static const char *const causes[] = {
        [SHAPE_ABSENT] = "does not exist",
        [SHAPE_FILE] = "was moved or replaced while the engine was mounting it",
        [SHAPE_DIRECTORY] = "was moved or replaced while the engine was mounting it",
        [SHAPE_LINK] = "is a symbolic link now, or lies behind one",
        [SHAPE_UNREADABLE] = "cannot be examined for lack of permission",
    };
    return judge_refuse(judge, RULE_BIND_CHANGED,
                        "%s %s; put it back and try again, or create the container anew", path,
                        causes[shape]);
}

/* Where the file system folds case, a root has many spellings. */
static const char *spell_as_root(const Judge *judge, const char *path) {
    const Policy *policy = judge->policy;
    for (size_t i = 0; i <= policy->extra_root_count; i++) {
        const char *root = i ? policy->extra_roots[i - 1].path : judge->project->root;
        const char *start = arena_slice(judge->arena, path, strnlen(path, strlen(root)));
        if (!text_equals(start, root) && text_equals_folded(start, root) &&
            path_under(path, start) && resolve_same(start, root))
            return path_join(judge->arena, root, path_under(path, start));
    }
    return path;
}

bool survey_path(Context *context, const Sensitive *sensitive, Mount *bind) {
    Judge *judge = &context->judge;
    Protection protection = sensitive_protection(sensitive, bind->path);
    if (!plan_judge_source(judge, bind, protection, judge->engine->pins_sub_paths))
        return false;
    Shape shape = beneath_shape(bind->path);
    bind->directory = shape != SHAPE_FILE;
    if (shape == SHAPE_FILE || shape == SHAPE_DIRECTORY)
        return true;
    if (shape != SHAPE_ABSENT)
        return survey_refuse_changed(judge, bind->path, shape);
    if (!bind->make_source)
        return judge_fail(judge, 400, "bind source path does not exist: %s", bind->source);
    return protection == PROTECT_NONE ||
           judge_refuse(judge, RULE_PROTECTED_PATH,
                        "%s does not exist, and is protected or read-only, so it is not made; ask "
                        "the user to make it",
                        bind->source);
}

static bool survey_source(Context *context, const Sensitive *sensitive, Mount *bind) {
    Judge *judge = &context->judge;
    if (strlen(bind->source) >= PATH_MAX)
        return judge_refuse(judge, RULE_BIND_MOUNT, "the path %s is too long; mount a shorter one",
                            bind->source);
    const char *clean = path_clean(judge->arena, bind->source);
    bind->path = spell_as_root(judge, resolve_links(judge->arena, clean));
    if (sensitive_protection(sensitive, clean) ==
        PROTECT_HIDDEN) /* a hidden link hides what it leads to */
        return plan_judge_source(judge, bind, PROTECT_HIDDEN, true);
    if (!text_is_utf8(bytes_of(bind->path)))
        return judge_refuse(judge, RULE_BIND_MOUNT,
                            "%s leads to a name that is not UTF-8; rename that", bind->source);
    /* A dangling link stays unresolved. */
    if (plan_root_of(judge->policy, judge->project, bind->path).path &&
        beneath_shape(bind->path) == SHAPE_LINK)
        return judge_refuse(judge, RULE_BIND_MOUNT,
                            "%s is a symbolic link that leads nowhere, or lies behind one; mount "
                            "the path that it stands for",
                            bind->source);
    return survey_path(context, sensitive, bind);
}

bool survey_add_bind(Context *context, const Sensitive *sensitive, Plan *plan, Mount bind) {
    bind.path = nested_socket_for(context, bind.source);
    bind.role = bind.path ? ROLE_SOCKET : ROLE_BIND;
    if (plan_is_system_file(bind.source) &&
        sensitive_protection(sensitive, bind.source) != PROTECT_HIDDEN) {
        bind.role = ROLE_SYSTEM;
        bind.path = bind.source;
        bind.read_only = true;
    }
    if (plan->count >= PLAN_MOUNTS_MAX)
        return judge_refuse(&context->judge, RULE_BIND_MOUNT,
                            "more than %d binds; mount the folder above them", PLAN_MOUNTS_MAX);
    return (bind.role != ROLE_BIND || survey_source(context, sensitive, &bind)) &&
           (plan_add(context->arena, plan, &bind) || judge_out_of_memory(&context->judge));
}

bool survey_add_binds(Context *context, const Sensitive *sensitive, const Bind *binds, Plan *plan) {
    const Bind *bind;
    LIST_EACH(bind, binds)
        if (!survey_add_bind(context, sensitive, plan,
                             (Mount){.source = bind->source,
                                     .target = bind->target,
                                     .read_only = bind->read_only,
                                     .make_source = bind->make_source,
                                     .relabel = bind->relabel,
                                     .field = bind->field,
                                     .asked = bind->asked}))
            return false;
    return true;
}

static bool lies_in_a_bind(const Plan *plan, const char *path) {
    const Mount *bind;
    LIST_EACH(bind, plan->first)
        if (bind->role == ROLE_BIND && path_under(path, bind->path))
            return true;
    return false;
}

/* Moves to *@found those of @paths that lie in a bind, each with its shape. */
static void keep_in_binds(const Plan *plan, SensitivePath *paths, SensitivePath **found) {
    for (SensitivePath *next; paths; paths = next) {
        next = paths->next;
        if (!lies_in_a_bind(plan, paths->path))
            continue;
        paths->shape = beneath_shape(paths->path);
        paths->next = *found;
        *found = paths;
    }
}

static bool has_writable_bind(const Plan *plan) {
    const Mount *bind = plan->first;
    while (bind && (bind->role != ROLE_BIND || bind->read_only))
        bind = bind->next;
    return bind != NULL;
}

/* Adds what protected files refer to. A bind that lies in such a path becomes read-only. */
static bool add_referenced(Context *context, Sensitive *sensitive, Plan *plan,
                           SensitivePath **found) {
    SensitivePath *referenced = NULL, *entry;
    if (!referenced_find(context, sensitive, plan, *found, &referenced))
        return false;
    Mount *bind;
    LIST_EACH(bind, plan->first) {
        LIST_EACH(entry, bind->role == ROLE_BIND ? referenced : NULL)
            if (path_under(bind->path, entry->path))
                break;
        if (!entry)
            continue;
        sensitive_protect(context->arena, sensitive, entry->path);
        if (!survey_path(context, sensitive, bind))
            return false;
    }
    keep_in_binds(plan, referenced, found);
    return true;
}

static bool scan_binds(Context *context, const Sensitive *sensitive, const Plan *plan,
                       SensitivePath **found) {
    const Mount *bind;
    LIST_EACH(bind, plan->first) {
        if (bind->role != ROLE_BIND || !bind->directory ||
            !sensitive_search_below(sensitive, bind->path, PROTECT_NONE))
            continue;
        int error = scanner_scan(context->gateway->mounts->scanner, context->arena, sensitive,
                                 bind->path, found);
        if (error == -ENOMEM)
            return judge_out_of_memory(&context->judge);
        if (error)
            return judge_refuse(
                &context->judge, RULE_BIND_MOUNT,
                "%s cannot be searched for protected and hidden paths (%s); mount a smaller folder",
                bind->source, strerror(-error));
    }
    return true;
}

/* Whether a hidden link leads to something that was not yet hidden. */
static bool hide_link_targets(Arena *arena, Sensitive *sensitive, const SensitivePath *found) {
    bool added = false;
    for (; found; found = found->next) {
        if (found->protection != PROTECT_HIDDEN || found->shape != SHAPE_LINK)
            continue;
        const char *target = resolve_links(arena, found->path);
        if (sensitive_protection(sensitive, target) != PROTECT_HIDDEN) {
            sensitive_hide(arena, sensitive, target);
            added = true;
        }
    }
    return added;
}

/* Whether it is one of the sandbox's own placeholders, which last for one command. */
static bool is_temporary_placeholder(const SensitivePath *entry) {
    struct stat status;
    return entry->protection == PROTECT_READ_ONLY && !entry->required &&
           entry->shape == SHAPE_FILE && lstat(entry->path, &status) == 0 &&
           beneath_is_sandbox_placeholder(&status);
}

static int compare_paths(const void *left_slot, const void *right_slot) {
    const SensitivePath *left = *(SensitivePath *const *)left_slot,
                        *right = *(SensitivePath *const *)right_slot;
    int order = strcmp(left->path, right->path);
    return order ? order : right->required - left->required;
}

/* Parents first, and each path once. */
static SensitivePath *put_in_order(Arena *arena, SensitivePath *found) {
    size_t count = 0;
    SensitivePath *entry, *ordered = NULL, **end = &ordered;
    LIST_EACH(entry, found)
        count++;
    SensitivePath **all = arena_alloc(arena, (count + 1) * sizeof *all);
    if (!all)
        return NULL;
    count = 0;
    LIST_EACH(entry, found)
        all[count++] = entry;
    qsort(all, count, sizeof *all, compare_paths);
    for (size_t i = 0, first = 0; i < count; i++) {
        if (i && text_equals(all[i]->path, all[first]->path)) {
            all[first]->protection = all[i]->protection > all[first]->protection
                                         ? all[i]->protection
                                         : all[first]->protection;
            continue;
        }
        first = i;
        if (!is_temporary_placeholder(all[i])) {
            *end = all[i];
            end = &all[i]->next;
        }
    }
    *end = NULL;
    return ordered;
}

static bool judge_found(Judge *judge, const Plan *plan, const SensitivePath *found) {
    for (; found; found = found->next) {
        if (!text_is_utf8(bytes_of(found->path)))
            return judge_refuse(judge, RULE_BIND_MOUNT,
                                "%s needs a guard, but its path is not UTF-8; rename it",
                                found->path);
        const Mount *bind;
        LIST_EACH(bind, plan->first)
            if (bind->role == ROLE_BIND && found->protection == PROTECT_HIDDEN &&
                text_equals(bind->path, found->path))
                return judge_refuse(judge, RULE_HIDDEN_PATH,
                                    "%s is hidden, or cannot be searched for hidden paths; make it "
                                    "readable, or mount another path",
                                    bind->source);
    }
    return true;
}

bool survey_guards(Context *context, Sensitive *sensitive, Plan *plan) {
    Judge *judge = &context->judge;
    SensitivePath *found = NULL;
    for (int round = 0; !round || hide_link_targets(judge->arena, sensitive, found); round++) {
        if (round == LINK_ROUNDS_MAX)
            return judge_refuse(judge, RULE_HIDDEN_PATH,
                                "hidden links lead to further ones more than %d times; remove "
                                "them, or mount a smaller folder",
                                LINK_ROUNDS_MAX - 1);
        found = NULL;
        keep_in_binds(plan, sensitive_named(judge->arena, sensitive), &found);
        if (!scan_binds(context, sensitive, plan, &found))
            return false;
    }
    if (has_writable_bind(plan) && !add_referenced(context, sensitive, plan, &found))
        return false;
    found = put_in_order(judge->arena, found);
    return judge_found(judge, plan, found) &&
           plan_add_guards(judge, plan, found, judge->engine->pins_sub_paths) &&
           (!judge->arena->failed || judge_out_of_memory(judge));
}

/* The built-in names are left out: they are in nearly every bind, often just as placeholders. */
void survey_warn_of_masks(Judge *judge, const Plan *plan) {
    Strings paths = {0};
    const Mount *mask;
    LIST_EACH(mask, plan->first) {
        const char *name = mask->role == ROLE_MASK ? path_name(mask->path) : NULL;
        if (name && !names_find(name, strlen(name)) && !text_equals(name, GIT_HEAD) &&
            !strings_have(&paths, mask->path) && beneath_shape(mask->path) != SHAPE_ABSENT)
            strings_add(judge->arena, &paths, mask->path);
    }
    size_t more = paths.count > MASKS_NAMED_MAX ? paths.count - MASKS_NAMED_MAX : 0;
    paths.count -= more;
    if (paths.count)
        judge_warn(judge, "masked, and so empty in the container: %s%s",
                   strings_join(judge->arena, &paths, ", "),
                   more ? arena_format(judge->arena, " and %zu more", more) : "");
}
