/* gateway/state: a project's private files, and the keeper process. It uses backends/ for the
 * engines' names. The daemon owns the lock and the keeper; the hooks own the session files.
 *
 * This header says where the files are. Working that out creates nothing. */
#pragma once

#include "policy/engine.h"
#include "policy/project.h"

#define LOCAL_DIRECTORY ".apache-magpie-local"
#define RUN_DIRECTORY LOCAL_DIRECTORY "/run"

enum {
    SOCKET_PATH_MAX = 103 /* what clients on every platform can connect to */
};

/* All are absolute. */
typedef struct {
    Project project;
    const char *asked_root; /* before links were resolved */
    const char *home;
    const char *run_directory; /* in the project, unless that is too long or --run-dir moved it */
    const char *sockets[ENGINE_KINDS];
    const char *state_directory;   /* private; lasts */
    const char *runtime_directory; /* private; a short path */
    const char *policy_file;       /* the default one, which need not exist */
} Paths;

/* @project and @run_directory are as the user typed them, or NULL for the default.
 * Returns NULL, or the problem in words. */
const char *paths_find(Arena *arena, const char *project, const char *run_directory, Paths *paths);
/* Makes the two private directories, for the user alone. Returns NULL or the problem. */
const char *paths_make_private(Arena *arena, const Paths *paths);
/* @path from the working directory, or with a leading `~` from @home. */
const char *paths_absolute(Arena *arena, const char *home, const char *path);
/* The running program with links resolved, or NULL. */
const char *paths_program(Arena *arena);
