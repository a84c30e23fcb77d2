/* A project's daemon, as other processes see and steer it: through its private files and signals,
 * never through a socket. Nothing here needs a task. */
#pragma once

#include "gateway/agents/base/view.h"

#include <signal.h>
#include <sys/types.h>

enum {
    EXIT_USAGE = 2, /* also an unsafe path or a bad policy */
    EXIT_NOT_RUNNING = 3
};

/* A reload's flags wait in this file of the state directory. */
#define RELOAD_FILE "reload.json"
#define DAEMON_LOG "daemon.log"

#define SIGNAL_RELOAD SIGHUP
#define SIGNAL_RELEASE SIGUSR1
#define SIGNAL_PROBE SIGUSR2

typedef enum {
    STARTER_USER,
    STARTER_HOOK,    /* leaves once no session is left and it is not busy */
    STARTER_SERVICE, /* never leaves by itself */
    STARTERS
} Starter;

extern const char *const starter_names[STARTERS];
/* STARTER_USER for an unknown @name. */
Starter starter_find(const char *name);

typedef struct {
    bool running;
    pid_t pid; /* 0 where it is out of sight, as from inside a sandbox */
    Starter starter;
    const char *sockets[ENGINE_KINDS]; /* as served; if it is not running, as they would be */
    bool lacks_buildkit;               /* the engine behind docker.sock does */
    Json *record; /* all that it has published (docs/commands.md); NULL until it listens */
} DaemonState;

/* What is known at once, without disturbing the daemon. */
DaemonState daemon_query(Arena *arena, const Paths *paths);
/* The same, after the daemon has tried its engines, which may take seconds. */
DaemonState daemon_probe(Arena *arena, const Paths *paths);

/* Starts a detached daemon with the `serve` flags among @flags, or has the running one reload,
 * and returns once it listens. A hook's flags never replace those of a daemon that it did not
 * start. Gives the exit status of `serve`, and in *@said what it printed. */
int daemon_start(Arena *arena, const Paths *paths, const Pairs *flags, Starter starter,
                 const char **said);
/* After a session has left: a daemon that a hook started ends if no session is left, at once or
 * when it is no longer busy. Any other stays. Does not wait. */
void daemon_release(Arena *arena, const Paths *paths);
/* Ends it, and waits. Returns NULL, also if none ran, or the problem. */
const char *daemon_stop(Arena *arena, const Paths *paths);
/* Has the running daemon reload with @flags, and prints its warnings or its problem. Gives the
 * exit status of `serve`, or -1 if no daemon runs (any more). */
int daemon_reload(Arena *arena, const Paths *paths, const Pairs *flags, Starter starter);

/* The variables that point clients at the sockets, and DOCKER_BUILDKIT if it must be off. */
Pairs daemon_variables(Arena *arena, const DaemonState *state);
GatewayView daemon_view(Arena *arena, const Paths *paths, const DaemonState *state);
