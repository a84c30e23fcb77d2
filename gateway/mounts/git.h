/* Finds what git would run, or read as its configuration, in a working tree. */
#pragma once

#include "gateway/mounts/follow.h"

typedef struct {
    Follower *follower;
    const char *home;
    Pairs programs; /* the user's own settings that name hooks or a program */
} GitFollower;

/* Reads the configuration of the system and of the user, which counts in every repository. */
GitFollower git_follow_user(Follower *follower, const char *home);
/* Follows @top's `.git`, if it has one, and its submodules. Gives whether it is a repository. */
bool git_follow_worktree(const GitFollower *git, const char *top);
/* For a @root that no repository holds: keeps a container from making it a bare one. */
void git_follow_bare(const GitFollower *git, const char *root);
