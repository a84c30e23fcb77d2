#include "gateway/binds/survey.h"

#include "backends/pins/pins.h"
#include "common/base/path.h"
#include "gateway/binds/beneath.h"
#include "gateway/binds/scan.h"
#include "gateway/binds/state.h" /* keep */

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    LINK_ROUNDS_MAX = 4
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

static bool same_file(const char *path, const char *other) {
    struct stat left, right;
    return stat(path, &left) == 0 && stat(other, &right) == 0 && left.st_dev == right.st_dev &&
           left.st_ino == right.st_ino;
}

/* Where the file system folds case, a root has many spellings. */
static const char *spell_as_root(const Judge *judge, const char *path) {
    const Policy *policy = judge->policy;
    for (size_t i = 0; i <= policy->extra_root_count; i++) {
        const char *root = i ? policy->extra_roots[i - 1].path : judge->project->root;
        const char *start = arena_slice(judge->arena, path, strnlen(path, strlen(root)));
        if (!text_equals(start, root) && text_equals_folded(start, root) &&
            path_under(path, start) && same_file(start, root))
            return path_join(judge->arena, root, path_under(path, start));
    }
    return path;
}

bool survey_path(Exchange *exchange, const Sensitive *sensitive, Mount *bind) {
    Judge *judge = &exchange->judge;
    Care care = sensitive_care(sensitive, bind->path);
    if (!plan_judge_source(judge, bind, care, pins_supported(judge->engine)))
        return false;
    Shape shape = beneath_shape(bind->path);
    bind->directory = shape != SHAPE_FILE;
    if (shape == SHAPE_FILE || shape == SHAPE_DIRECTORY)
        return true;
    if (shape != SHAPE_ABSENT)
        return survey_refuse_changed(judge, bind->path, shape);
    if (!bind->make_source)
        return judge_fail(judge, 400, "bind source path does not exist: %s", bind->source);
    return care == CARE_NONE ||
           judge_refuse(judge, RULE_PROTECTED_PATH,
                        "%s does not exist, and is protected or read-only, so it is not made; ask "
                        "the user to make it",
                        bind->source);
}

bool survey_source(Exchange *exchange, const Sensitive *sensitive, Mount *bind) {
    Judge *judge = &exchange->judge;
    if (strlen(bind->source) >= PATH_MAX)
        return judge_refuse(judge, RULE_BIND_MOUNT, "the path %s is too long; mount a shorter one",
                            bind->source);
    const char *clean = path_clean(judge->arena, bind->source);
    bind->path = spell_as_root(judge, denials_resolve(judge->arena, clean));
    if (sensitive_care(sensitive, clean) == CARE_HIDE) /* a hidden link hides what it leads to */
        return plan_judge_source(judge, bind, CARE_HIDE, true);
    if (!text_is_utf8(bytes_of(bind->path)))
        return judge_refuse(judge, RULE_BIND_MOUNT,
                            "%s leads to a name that is not UTF-8; rename that", bind->source);
    /* A link that leads nowhere stays unresolved. */
    if (plan_root_of(judge->policy, judge->project, bind->path).path &&
        beneath_shape(bind->path) == SHAPE_LINK)
        return judge_refuse(judge, RULE_BIND_MOUNT,
                            "%s is a symbolic link that leads nowhere, or lies behind one; mount "
                            "the path that it stands for",
                            bind->source);
    return survey_path(exchange, sensitive, bind);
}

static bool lies_in_a_bind(const Plan *plan, const char *path) {
    const Mount *bind;
    LIST_EACH(bind, plan->first)
        if (bind->role == ROLE_BIND && path_under(path, bind->path))
            return true;
    return false;
}

static Spot *find_named(Arena *arena, const Sensitive *sensitive, const Plan *plan) {
    Spot *spots = sensitive_named(arena, sensitive);
    for (Spot **link = &spots; *link;) {
        if (lies_in_a_bind(plan, (*link)->path)) {
            (*link)->shape = beneath_shape((*link)->path);
            link = &(*link)->next;
        } else {
            *link = (*link)->next;
        }
    }
    return spots;
}

static bool scan_binds(Exchange *exchange, const Sensitive *sensitive, const Plan *plan,
                       Spot **spots) {
    const Mount *bind;
    LIST_EACH(bind, plan->first) {
        if (bind->role != ROLE_BIND || !bind->directory ||
            !sensitive_care_below(sensitive, bind->path, CARE_NONE))
            continue;
        int error = scanner_scan(exchange->gateway->binds->scanner, exchange->arena, sensitive,
                                 bind->path, spots);
        if (error)
            return judge_refuse(
                &exchange->judge, RULE_BIND_MOUNT,
                "%s cannot be searched for protected and hidden paths (%s); mount a smaller folder",
                bind->source, strerror(-error));
    }
    return true;
}

/* Whether a hidden link leads to something that was not yet hidden. */
static bool hide_link_targets(Arena *arena, Sensitive *sensitive, const Spot *spots) {
    bool added = false;
    for (; spots; spots = spots->next) {
        if (spots->care != CARE_HIDE || spots->shape != SHAPE_LINK)
            continue;
        const char *target = denials_resolve(arena, spots->path);
        if (sensitive_care(sensitive, target) != CARE_HIDE) {
            sensitive_hide(arena, sensitive, target);
            added = true;
        }
    }
    return added;
}

/* The sandbox makes these for the length of one command. */
static bool is_passing_placeholder(const Spot *spot) {
    struct stat status;
    return spot->care == CARE_PROTECT && !spot->required && spot->shape == SHAPE_FILE &&
           lstat(spot->path, &status) == 0 && beneath_is_sandbox_placeholder(&status);
}

static int compare_spots(const void *left_slot, const void *right_slot) {
    const Spot *left = *(Spot *const *)left_slot, *right = *(Spot *const *)right_slot;
    int order = strcmp(left->path, right->path);
    return order ? order : right->required - left->required;
}

/* Parents first, and each path once. */
static Spot *put_in_order(Arena *arena, Spot *spots) {
    size_t count = 0;
    Spot *spot, *ordered = NULL, **end = &ordered;
    LIST_EACH(spot, spots)
        count++;
    Spot **all = arena_alloc(arena, (count + 1) * sizeof *all);
    if (!all)
        return NULL;
    count = 0;
    LIST_EACH(spot, spots)
        all[count++] = spot;
    qsort(all, count, sizeof *all, compare_spots);
    for (size_t i = 0, first = 0; i < count; i++) {
        if (i && text_equals(all[i]->path, all[first]->path)) {
            all[first]->care = all[i]->care > all[first]->care ? all[i]->care : all[first]->care;
            continue;
        }
        first = i;
        if (!is_passing_placeholder(all[i])) {
            *end = all[i];
            end = &all[i]->next;
        }
    }
    *end = NULL;
    return ordered;
}

static bool judge_spots(Judge *judge, const Plan *plan, const Spot *spots) {
    for (; spots; spots = spots->next) {
        if (!text_is_utf8(bytes_of(spots->path)))
            return judge_refuse(judge, RULE_BIND_MOUNT,
                                "%s needs a guard, but its path is not UTF-8; rename it",
                                spots->path);
        const Mount *bind;
        LIST_EACH(bind, plan->first)
            if (bind->role == ROLE_BIND && spots->care == CARE_HIDE &&
                text_equals(bind->path, spots->path))
                return judge_refuse(judge, RULE_HIDDEN_PATH,
                                    "%s is hidden, or cannot be searched for hidden paths; make it "
                                    "readable, or mount another path",
                                    bind->source);
    }
    return true;
}

bool survey_guards(Exchange *exchange, Sensitive *sensitive, Plan *plan) {
    Judge *judge = &exchange->judge;
    Spot *spots = NULL;
    for (int round = 0; !round || hide_link_targets(judge->arena, sensitive, spots); round++) {
        if (round == LINK_ROUNDS_MAX)
            return judge_refuse(judge, RULE_HIDDEN_PATH,
                                "hidden links lead to further ones more than %d times; remove "
                                "them, or mount a smaller folder",
                                LINK_ROUNDS_MAX - 1);
        spots = find_named(judge->arena, sensitive, plan);
        if (!scan_binds(exchange, sensitive, plan, &spots))
            return false;
    }
    spots = put_in_order(judge->arena, spots);
    return judge_spots(judge, plan, spots) &&
           plan_add_guards(judge, plan, spots, pins_supported(judge->engine)) &&
           (!judge->arena->failed || judge_fail(judge, 503, "out of memory"));
}
