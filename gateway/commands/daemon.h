/* A project's daemon, as other processes see and steer it: through its private files and signals,
 * never through a socket. Nothing here needs a task. */
#pragma once

#include "gateway/commands/command.h"
#include "policy/base/json.h"

#include <sys/types.h>

typedef enum {
    STARTER_USER,
    STARTER_HOOK,    /* leaves once no session is left and it is not busy */
    STARTER_SERVICE, /* never leaves by itself */
    STARTERS
} Starter;

typedef struct {
    bool running;
    pid_t pid; /* 0 where it is out of sight, as from inside a sandbox */
    Starter starter;
    const char *sockets[ENGINE_KINDS]; /* as served; if it is not running, as they would be */
    bool podman_alone;                 /* Podman is behind docker.sock */
    Json *record; /* all that it has published (docs/commands.md); NULL until it listens */
} DaemonState;

/* What is known at once, without disturbing the daemon. */
DaemonState daemon_query(Arena *arena, const Paths *paths);
/* The same, after the daemon has tried its engines, which may take seconds. */
DaemonState daemon_probe(Arena *arena, const Paths *paths);

/* Starts a detached daemon with the `serve` flags of @invocation, or has the running one reload,
 * and returns once it listens. A hook's flags never replace those of a daemon that it did not
 * start. Gives the exit status of `serve`, and in *@said what it printed. */
int daemon_start(const Invocation *invocation, Starter starter, const char **said);
/* After a session has left: a daemon that a hook started ends if no session is left, at once or
 * when it is no longer busy. Any other stays. Does not wait. */
void daemon_release(Arena *arena, const Paths *paths);

/* The variables that point clients at the sockets: DOCKER_HOST, CONTAINER_HOST and, with Podman
 * alone, DOCKER_BUILDKIT. */
Pairs daemon_variables(Arena *arena, const DaemonState *state);
/* Adds the line `export NAME='value'`. */
void daemon_add_export(Text *out, const char *name, const char *value);
