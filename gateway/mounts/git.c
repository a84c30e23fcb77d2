#include "gateway/mounts/git.h"

#include "common/base/path.h"
#include "common/system/resolve.h"
#include "gateway/mounts/beneath.h"
#include "policy/mounts/git_files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    INCLUDE_DEPTH_MAX = 10, /* git's own */
    SHORTEST_ID = 40
};

/* The variables among the space-separated @keys that the file @path sets to something. */
static Pairs read_variables(Follower *follower, const char *path, const char *keys) {
    SCOPED(arena_deinit) Arena scratch = {0};
    Arena *arena = follower->arena;
    Bytes text;
    Pairs all = {0}, wanted = {0};
    if (follow_read(follower, &scratch, path, &text))
        all = git_config_parse(&scratch, text);
    for (size_t i = 0; i < all.count; i++)
        if (text_among(all.items[i].key, keys) && *all.items[i].value)
            pairs_add(arena, &wanted, arena_copy(arena, all.items[i].key),
                      arena_copy(arena, all.items[i].value));
    arena->failed |= scratch.failed;
    return wanted;
}

/* NULL for a path in another user's home or in git's own installation. */
static const char *expand(const GitFollower *git, const char *value) {
    if (text_starts(value, ":(optional)"))
        value = text_after(value, ":(optional)");
    if (text_starts(value, "~/"))
        return path_join(git->follower->arena, git->home, value + 2);
    return *value && *value != '~' && !text_starts(value, "%(prefix)/") ? value : NULL;
}

/* Protects the configuration file @name and those that it includes, whatever their conditions. */
static void follow_config(const GitFollower *git, const char *directory, const char *name,
                          int depth, Pairs *programs) {
    Follower *follower = git->follower;
    Arena *arena = follower->arena;
    Pairs variables = read_variables(follower, follow_path(follower, directory, name, SHAPE_FILE),
                                     "include.path includeif.path core.hookspath core.fsmonitor");
    for (size_t i = 0; i < variables.count && !follower->error; i++) {
        const char *path = expand(git, variables.items[i].value);
        if (path && text_starts(variables.items[i].key, "core.")) {
            pairs_add(arena, programs, variables.items[i].key, path);
        } else if (path && depth < INCLUDE_DEPTH_MAX) {
            /* An include starts from where the file was named, even if that is a link. */
            const char *beside = path_parent(arena, path_join(arena, directory, name));
            follow_config(git, resolve_links(arena, beside), path, depth + 1, programs);
        }
    }
}

GitFollower git_follow_user(Follower *follower, const char *home) {
    GitFollower git = {follower, home};
    Arena *arena = follower->arena;
    const char *moved = getenv("XDG_CONFIG_HOME");
    const char *files[] = {"/etc/gitconfig", path_join(arena, home, ".gitconfig"),
                           path_join(arena, home, ".config/git/config"),
                           text_starts(moved, "/") ? path_join(arena, moved, "git/config") : NULL};
    for (size_t i = 0; i < COUNT(files) && files[i]; i++)
        follow_config(&git, "/", files[i], 0, &git.programs);
    return git;
}

static void follow_hooks(Follower *follower, const char *directory, const char *text) {
    follow_links_in(follower, follow_path(follower, directory, text, SHAPE_DIRECTORY), true);
}

/* core.fsmonitor may also be a flag, a name on PATH or a line for the shell. */
static void follow_programs(Follower *follower, const char *top, const Pairs *programs) {
    for (size_t i = 0; i < programs->count; i++) {
        const char *path = programs->items[i].value;
        if (text_equals(programs->items[i].key, "core.hookspath"))
            follow_hooks(follower, top, path);
        else if (strchr(path, '/') && text_made_of(path, TEXT_ALNUM "/._-"))
            follow_path(follower, top, path, SHAPE_FILE);
    }
}

/* Where the @file leads from @directory, if it holds a path after @prefix; else NULL. */
static const char *follow_pointer(Follower *follower, const char *directory, const char *file,
                                  const char *prefix) {
    SCOPED(arena_deinit) Arena scratch = {0};
    Bytes content;
    const char *text = follow_read(follower, &scratch, file, &content)
                           ? git_pointer_parse(follower->arena, content.data, prefix)
                           : NULL;
    return text ? follow_path(follower, directory, text, SHAPE_DIRECTORY) : NULL;
}

static bool has_valid_head(Follower *follower, const char *directory) {
    SCOPED(arena_deinit) Arena scratch = {0};
    Bytes head;
    return follow_read(follower, &scratch, path_join(follower->arena, directory, GIT_HEAD),
                       &head) &&
           (text_starts(head.data, "ref:") || strspn(head.data, TEXT_HEX) >= SHORTEST_ID);
}

static bool reject_any(const char *name, Shape shape, void *data) {
    (void)name, (void)shape, (void)data;
    return false;
}

static bool reject_shared_index(const char *name, Shape shape, void *data) {
    (void)shape, (void)data;
    return !text_starts(name, "sharedindex.");
}

static bool may_be_submodule(Follower *follower, const char *git_directory, const char *name) {
    SCOPED(arena_deinit) Arena scratch = {0};
    const char *path = path_join(follower->arena, git_directory, "index");
    struct stat status;
    Bytes index;
    if (stat(path, &status) < 0)
        return false;
    return status.st_size > FOLLOW_FILE_MAX ||
           !follow_list(follower, git_directory, reject_shared_index, NULL) ||
           !follow_read(follower, &scratch, path, &index) ||
           git_index_may_have_submodule(index, name);
}

/* `git status` enters each submodule that has a `.git`. For one that has none, its folder is
 * protected instead: a placeholder called `.git` would make that command fail. */
static void follow_submodule(const GitFollower *git, const char *top, const char *git_directory,
                             const char *name) {
    Follower *follower = git->follower;
    const char *path = path_clean(follower->arena, path_join(follower->arena, top, name));
    name = path_under(path, top);
    if (!name || !*name || !follow_spend(follower, path, 1) || !follow_is_in_root(follower, path))
        return;
    Shape shape = beneath_shape(path);
    if (shape == SHAPE_DIRECTORY && git_follow_worktree(git, path))
        return;
    /* .gitmodules may still list what has become an ordinary folder. */
    bool empty = shape == SHAPE_DIRECTORY && follow_list(follower, path, reject_any, NULL);
    if (empty || may_be_submodule(follower, git_directory, name))
        follow_protect(follower, path, shape == SHAPE_ABSENT ? SHAPE_DIRECTORY : SHAPE_ABSENT);
}

static void follow_repository(const GitFollower *git, const char *top, const char *directory) {
    Follower *follower = git->follower;
    const char *common =
        follow_pointer(follower, directory, path_join(follower->arena, directory, "commondir"), "");
    common = common ? common : directory;
    Pairs programs = {0};
    follow_config(git, common, "config", 0, &programs);
    follow_config(git, directory, "config.worktree", 0, &programs);
    follow_hooks(follower, common, "hooks");
    follow_programs(follower, top, &git->programs);
    follow_programs(follower, top, &programs);
    Pairs submodules = read_variables(
        follower, follow_path(follower, top, ".gitmodules", SHAPE_ABSENT), "submodule.path");
    for (size_t i = 0; i < submodules.count; i++)
        follow_submodule(git, top, directory, submodules.items[i].value);
}

bool git_follow_worktree(const GitFollower *git, const char *top) {
    Follower *follower = git->follower;
    const char *dot_git = path_join(follower->arena, top, ".git");
    if (lstat(dot_git, &(struct stat){0}) < 0)
        return false;
    const char *directory = follow_path(follower, top, ".git", SHAPE_ABSENT);
    const char *named = follow_pointer(follower, top, directory, "gitdir: ");
    directory = named ? named : directory;
    if (!has_valid_head(follower, directory))
        return false;
    if (follow_is_new(follower, dot_git))
        follow_repository(git, top, directory);
    return true;
}

/* Git takes any directory with a valid HEAD for a repository, if the rest is there or named. */
void git_follow_bare(const GitFollower *git, const char *root) {
    Follower *follower = git->follower;
    if (sensitive_is_lifted(follower->sensitive, path_join(follower->arena, root, ".git")))
        return;
    if (has_valid_head(follower, root))
        follow_protect(follower, root, SHAPE_DIRECTORY);
    else
        follow_protect(follower, path_join(follower->arena, root, GIT_HEAD), SHAPE_DIRECTORY);
}
