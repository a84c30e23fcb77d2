/* gateway/daemon: wires the layers together, and runs them. It may use all but gateway/cli. The
 * Server owns the Gateway, the lock, the keeper and the public sockets, until the process ends.
 *
 * start.c starts it, services.c opens its services, lifetime.c runs and ends it, reload.c changes
 * its configuration, locate.c finds its engines, and report.c tells others how it is. control.h is
 * for other processes. */
#pragma once

#include "gateway/daemon/control.h"
#include "gateway/daemon/options.h"
#include "gateway/daemon/run_directory.h"
#include "gateway/daemon/service_manager.h"

enum {
    SERVER_SIGNALS = 5
};

typedef struct {
    Gateway gateway;
    Endpoint endpoints[ENGINE_KINDS];
    Arena *arena; /* lasts as long as the process */
    Paths paths;
    Starter starter;
    bool detached, confined;
    ServiceManager manager;
    ServeOptions first_options; /* for what a reload cannot change */

    /* A reload replaces these together: hold none across a wait. */
    Arena loaded;
    ServeOptions options;
    Strings roots; /* the writable ones */

    Arena answer_arena;
    Json *answer; /* to the last reload that was asked by `serve` */

    int lock;
    struct stat project_file, runtime_file; /* those directories, as they were at the start */
    RunDirectory run;
    bool run_broken;
    Listener *inherited[PASSED_SOCKETS_MAX];

    uv_signal_t signals[SERVER_SIGNALS];
    uv_timer_t timer;
    uint64_t last_needed;
    bool stopping;

    bool probing, answering[ENGINE_KINDS];
    int64_t probes;
    /* Of the engines that it starts itself, if need be. */
    const char *service_sockets[ENGINE_KINDS];
    uint64_t next_service_start[ENGINE_KINDS];
} Server;

/* Logs it, and enters it in the audit trail. */
void server_announce(Server *server, LogLevel level, const char *format, ...) FORMAT(3, 4);
/* Updates the record that `status` reads. */
void server_publish(Server *server);
/* Tries each engine in the background, then publishes. */
void server_probe(Server *server);
/* EngineSetup.locate; @data is the server. */
void server_locate(EngineKind kind, Arena *arena, Strings *paths, void *data);

/* Takes @flags and the policy that they lead to, or changes nothing and returns the problem. */
const char *server_configure(Server *server, Arena *arena, const Pairs *flags, Strings *warnings);
/* With the flags that wait in RELOAD_FILE, else with the present ones. */
void server_reload(Server *server);

/* Before the sockets open, so that no signal finds it unready. Returns 0 or negative errno. */
int server_watch(Server *server);
/* Serves until it is time to leave, and exits. */
_Noreturn void server_run(Server *server);
/* Becomes the project's daemon, or has the one that runs reload, and exits. @detached_by is the
 * name of a Starter, or NULL in the foreground. It returns only the status for bad usage. */
int server_main(Arena *arena, const Paths *paths, const Pairs *flags, const char *detached_by);
