#include "gateway/mounts/hold.h"

#include "common/base/path.h"
#include "common/system/files.h"
#include "gateway/mounts/beneath.h"
#include "gateway/mounts/placeholders.h"
#include "gateway/mounts/survey.h"
#include "policy/mounts/label.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

Hold *hold_new(Context *context, const char *label) {
    Mounts *mounts = context->gateway->mounts;
    Judge *judge = &context->judge;
    Hold *hold = malloc(sizeof *hold);
    if (!hold) {
        judge_out_of_memory(judge);
        return NULL;
    }
    *hold = (Hold){
        .mounts = mounts, .engine = context->engine, .use = {&hold->plan, mounts->plans_in_use}};
    mounts->plans_in_use = &hold->use;
    if (!label_decode(&hold->arena, label, &hold->plan)) {
        if (hold->arena.failed)
            judge_out_of_memory(judge);
        judge_refuse(judge, RULE_BIND_MOUNT,
                     "this release cannot read the container's record of its binds; create the "
                     "container anew");
        hold->plan = (Plan){0};
        hold_free(&hold);
    } else if (hold->plan.hold) {
        hold->directory = path_join(&hold->arena, mounts->hold_directories, hold->plan.hold);
        hold->tripwire = path_join(&hold->arena, hold->directory, TRIPWIRE_NAME);
    }
    return hold;
}

/* It holds the tripwire and links, never a directory. */
static void remove_directory(int parent, const char *name) {
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) {
        file_close(&fd);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (*entry->d_name != '.')
            unlinkat(fd, entry->d_name, 0);
    closedir(listing);
    unlinkat(parent, name, AT_REMOVEDIR);
}

static void disarm(Hold *hold) {
    if (!hold->armed)
        return;
    unlink(hold->tripwire);
    if (hold->watch)
        watch_set_tripwire(hold->watch, NULL);
    remove_directory(AT_FDCWD, hold->directory);
    hold->armed = false;
}

void hold_disarm_all(Mounts *mounts) {
    DIR *listing = opendir(mounts->hold_directories);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (*entry->d_name != '.')
            remove_directory(dirfd(listing), entry->d_name);
    if (listing)
        closedir(listing);
}

void hold_free(Hold **slot) {
    Hold *hold = *slot;
    if (!hold)
        return;
    *slot = NULL;
    Mounts *mounts = hold->mounts;
    PlanInUse **link = &mounts->plans_in_use;
    while (*link != &hold->use)
        link = &(*link)->next;
    *link = hold->use.next;
    disarm(hold);
    watch_free(hold->watch);
    arena_deinit(&hold->arena);
    free(hold);
    placeholders_release(mounts);
}

static bool has_target(const Plan *plan, const char *target) {
    const Mount *mount = plan->first;
    while (mount && !(mount->role <= ROLE_MASK && text_equals(mount->target, target)))
        mount = mount->next;
    return mount != NULL;
}

/* @fresh starts with the client's mounts of @made, in the same order. */
static bool binds_are_as_made(Judge *judge, Plan *made, const Plan *fresh) {
    const Mount *today = fresh->first;
    Mount *mount;
    LIST_EACH(mount, made->first) {
        if (!mount_is_asked(mount))
            continue;
        if (mount->role == ROLE_BIND &&
            (today->read_only != mount->read_only || !text_equals(today->root, mount->root)))
            return judge_refuse(judge, today->read_only ? RULE_PROTECTED_PATH : RULE_BIND_MOUNT,
                                "the rules for %s have changed since this container was created; "
                                "remove the container and create it again",
                                mount->source);
        mount->directory = today->directory;
        today = today->next;
    }
    return true;
}

/* The client's mounts, and the volumes that the image has added. */
static bool plan_afresh(Hold *hold, Context *context, const Json *inspect, Plan *fresh) {
    Sensitive sensitive;
    if (!sensitive_load(&context->judge, context->gateway, &sensitive))
        return false;
    const Mount *made;
    LIST_EACH(made, hold->plan.first) {
        Mount *today = mount_is_asked(made) ? plan_add(context->arena, fresh, made) : NULL;
        if (!today || made->role != ROLE_BIND)
            continue;
        today->guarded = false;
        if (!survey_path(context, &sensitive, today))
            return false;
    }
    JSON_EACH(point, json_get(inspect, "Mounts")) {
        const char *target = json_text(json_get(point, "Destination"));
        if (!target || !text_equals(json_text(json_get(point, "Type")), "volume"))
            continue;
        target = path_clean(context->arena, target);
        if (!has_target(&hold->plan, target))
            plan_add(context->arena, fresh,
                     &(Mount){.role = ROLE_VOLUME, .target = target, .directory = true});
    }
    return survey_guards(context, &sensitive, fresh) &&
           binds_are_as_made(&context->judge, &hold->plan, fresh);
}

/* What the engine mounts was fixed at create; the rest is as of now. */
static void merge(Hold *hold, const Plan *fresh) {
    Arena *arena = &hold->arena;
    Plan merged = {.hold = hold->plan.hold};
    const Mount *mount;
    LIST_EACH(mount, hold->plan.first)
        if (mount->role <= ROLE_MASK)
            plan_add(arena, &merged, mount);
    LIST_EACH(mount, fresh->first) {
        bool new_volume = mount->role == ROLE_VOLUME && !has_target(&hold->plan, mount->target);
        Mount *copy =
            new_volume || mount->role > ROLE_MASK ? plan_add(arena, &merged, mount) : NULL;
        if (!copy)
            continue;
        copy->target = arena_copy(arena, mount->target);
        copy->path = mount->path ? arena_copy(arena, mount->path) : NULL;
        copy->root = mount->root ? arena_copy(arena, mount->root) : NULL;
    }
    hold->plan = merged;
}

static bool must_exist(const Mount *mount) {
    if (mount->role == ROLE_POINT)
        return mount->required;
    return mount->role != ROLE_ABSENT && (mount->role == ROLE_BIND || !mount_is_asked(mount));
}

static bool provide(Hold *hold, Judge *judge, const Mount *mount) {
    int error = 0;
    if (mount->role == ROLE_BIND)
        error = placeholders_make_source(hold->mounts, mount);
    else if (!plan_root_of(judge->policy, judge->project, mount->path).read_only)
        error = placeholders_provide(hold->mounts, hold->engine->traits.kind, mount);
    if (error == -ENOMEM)
        return judge_out_of_memory(judge);
    /* EEXIST: someone else has just made it, and hold_arm checks what it is. */
    return !error || error == -EEXIST ||
           judge_refuse(judge, RULE_BIND_MOUNT,
                        "%s is needed for a mount but cannot be made (%s); make it, or mount its "
                        "folder read-only",
                        mount->path, strerror(-error));
}

bool hold_provide(Hold *hold, Judge *judge) {
    const Mount *mount;
    LIST_EACH(mount, hold->plan.first)
        if (must_exist(mount) && !provide(hold, judge, mount))
            return false;
    return true;
}

bool hold_review(Hold *hold, Context *context, const Json *inspect, Role least) {
    Judge *judge = &context->judge;
    Plan fresh = {0};
    if (!plan_afresh(hold, context, inspect, &fresh) ||
        !plan_suffices(judge, &hold->plan, &fresh, least))
        return false;
    merge(hold, &fresh);
    if (hold->arena.failed)
        return judge_out_of_memory(judge);
    return hold_provide(hold, judge);
}

bool hold_watch(Hold *hold, Judge *judge) {
    Mounts *mounts = hold->mounts;
    int error = mounts->watcher ? 0 : watcher_open(mounts->on_change, mounts, &mounts->watcher);
    if (!error && !(hold->watch = watch_new(mounts->watcher)))
        error = -ENOMEM;
    const Mount *mount;
    LIST_EACH(mount, hold->plan.first) {
        if (error || !mount->root)
            continue;
        error = watch_add(hold->watch, mount->path, mount->root);
        /* Behind a locked directory that is masked as a whole. */
        if (error == -EACCES && mount->role == ROLE_ABSENT)
            error = 0;
    }
    return !error || judge_fail(judge, 503, "cannot watch the bind sources: %s%s", strerror(-error),
                                error == -ENOSPC || error == -EMFILE
                                    ? "; the limits in fs.inotify may be too low"
                                    : "");
}

static bool check_shapes(const Hold *hold, Judge *judge) {
    const Mount *mount;
    LIST_EACH(mount, hold->plan.first) {
        if (!mount->root)
            continue;
        Shape shape = beneath_shape(mount->path);
        bool present = shape == SHAPE_FILE || shape == SHAPE_DIRECTORY;
        bool as_planned = mount->role == ROLE_ABSENT ? !present
                          : must_exist(mount)        ? present
                                                     : shape != SHAPE_LINK;
        /* A source that has become a directory has not been searched. */
        if (!as_planned ||
            (mount->role == ROLE_BIND && shape == SHAPE_DIRECTORY && !mount->directory))
            return survey_refuse_changed(judge, mount->path, shape);
    }
    return true;
}

/* The directory through which the engine reaches what @mount shows, or NULL. */
static const char *directory_behind(const Mounts *mounts, const Mount *mount) {
    if (mount->role == ROLE_SOCKET)
        return mounts->nested_directory;
    if (mount->role == ROLE_MASK)
        return mount->directory ? mounts->empty_directory : NULL;
    return mount->role == ROLE_BIND ? mount->root : NULL;
}

static int make_files(Hold *hold) {
    if (mkdir(hold->directory, 0700) < 0 && errno != EEXIST)
        return -errno;
    hold->armed = true;
    const Mount *mount;
    LIST_EACH(mount, hold->plan.first) {
        const char *behind = directory_behind(hold->mounts, mount);
        const char *name = behind ? pins_root_link(&hold->arena, hold->engine, behind) : NULL;
        if (name && symlink(behind, path_join(&hold->arena, hold->directory, name)) < 0 &&
            errno != EEXIST)
            return -errno;
    }
    SCOPED(file_close) int fd = open(hold->tripwire, O_RDONLY | O_CREAT | O_CLOEXEC, 0444);
    return fd < 0 ? -errno : 0;
}

bool hold_arm(Hold *hold, Judge *judge) {
    if (!mounts_prepare(hold->mounts, judge) || (hold->watch && !check_shapes(hold, judge)))
        return false;
    int error = make_files(hold);
    if (error)
        return judge_fail(judge, 503, "cannot make %s: %s", hold->tripwire, strerror(-error));
    if (!hold->watch)
        return true;
    watch_set_tripwire(hold->watch, hold->tripwire);
    const char *touched = watch_touched(hold->watch, NULL, NULL);
    return !touched || survey_refuse_changed(judge, touched, SHAPE_DIRECTORY);
}

bool hold_confirm(Hold *hold, Judge *judge) {
    disarm(hold);
    /* Shapes first: a move shows in them just before its notice is queued. */
    if (!check_shapes(hold, judge))
        return false;
    const char *touched = watch_touched(hold->watch, NULL, NULL);
    return !touched || survey_refuse_changed(judge, touched, SHAPE_DIRECTORY);
}
