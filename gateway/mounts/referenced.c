#include "gateway/mounts/referenced.h"

#include "common/base/path.h"
#include "gateway/mounts/git.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    Follower follower;
    GitFollower git;
    const char *home;
    const Plan *plan;
    const SensitivePath *found;
    Strings visited; /* the directories whose names were followed */
} Search;

static void follow_name(Search *search, const char *directory, const char *name) {
    Follower *follower = &search->follower;
    const GuardedName *row = names_find(name, strlen(name));
    const char *path = path_join(follower->arena, directory, name);
    if (!row || row->protection != PROTECT_READ_ONLY || text_equals(row->name, ".git") ||
        lstat(path, &(struct stat){0}) < 0 || sensitive_is_lifted(follower->sensitive, path))
        return;
    const char *target = follow_path(follower, directory, name, SHAPE_ABSENT);
    if (!row->content && follow_is_in_root(follower, target))
        follow_links_in(follower, target, false);
}

/* A bind may hold only what is referred to, and not the name that refers to it. Gives whether it
 * met a repository. */
static bool follow_upwards(Search *search, const char *directory) {
    Follower *follower = &search->follower;
    bool in_repository = false;
    for (; !strings_have(&search->visited, directory) && follow_spend(follower, directory, 1);
         directory = path_parent(follower->arena, directory)) {
        strings_add(follower->arena, &search->visited, directory);
        in_repository |= git_follow_worktree(&search->git, directory);
        for (const GuardedName *row = guarded_names;
             row->name && follow_is_in_root(follower, directory); row++)
            follow_name(search, directory, row->name);
    }
    return in_repository;
}

static void follow_all(void *data) {
    Search *search = data;
    Arena *arena = search->follower.arena;
    const char *root = search->follower.sensitive->project->root;
    search->git = git_follow_user(&search->follower, search->home);
    if (!follow_upwards(search, root))
        git_follow_bare(&search->git, root);
    const Mount *bind;
    LIST_EACH(bind, search->plan->first)
        if (bind->role == ROLE_BIND)
            follow_upwards(search, path_parent(arena, bind->path));
    const SensitivePath *entry;
    LIST_EACH(entry, search->found) {
        const char *directory = path_parent(arena, entry->path), *name = path_name(entry->path);
        if (entry->shape == SHAPE_ABSENT || strings_have(&search->visited, directory))
            continue;
        if (text_equals(name, ".git"))
            git_follow_worktree(&search->git, directory);
        else
            follow_name(search, directory, name);
    }
}

bool referenced_find(Context *context, const Sensitive *sensitive, const Plan *plan,
                     const SensitivePath *found, SensitivePath **referenced) {
    Search search = {.follower = {context->arena, sensitive},
                     .home = context->gateway->home,
                     .plan = plan,
                     .found = found};
    task_offload(follow_all, &search);
    *referenced = search.follower.found;
    int error = search.follower.error;
    if (error == -ENOMEM || context->arena->failed)
        return judge_out_of_memory(&context->judge);
    return !error ||
           judge_refuse(&context->judge, RULE_PROTECTED_PATH,
                        "cannot tell what the protected %s refers to (%s); make it smaller, or ask "
                        "the user to list it in writable-paths",
                        search.follower.failed_at,
                        error == -E2BIG ? "there is too much to search" : strerror(-error));
}
