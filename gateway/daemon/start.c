#include "backends/backends.h"
#include "common/base/path.h"
#include "common/system/confine.h"
#include "common/system/files.h"
#include "common/system/process.h"
#include "common/system/resolve.h"
#include "gateway/agents/agents.h"
#include "gateway/core/audit.h"
#include "gateway/daemon/server.h"
#include "gateway/daemon/services.h"
#include "gateway/handlers/dispatch.h"
#include "gateway/mounts/exclude.h"
#include "gateway/state/keeper.h"
#include "gateway/state/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    UNDECIDED = -1, /* in place of an exit status */
    LISTENER_WAIT = 3000,
    LISTENER_POLL = 50
};

/* A listener that is not the project's daemon, or NULL. */
static const char *other_listener(const Server *server) {
    for (size_t kind = 0; !server->manager.socket_count && kind < ENGINE_KINDS; kind++) {
        const char *path = server->paths.sockets[kind];
        SCOPED(arena_deinit) Arena arena = {0};
        const char *ignored = NULL;
        SCOPED(file_close)
        int directory = directory_open(&arena, server->paths.run_directory, &server->roots,
                                       DIRECTORY_FIND, &ignored);
        struct stat status;
        if (directory >= 0 &&
            fstatat(directory, path_name(path), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISSOCK(status.st_mode) && discovery_listening(path))
            return path;
    }
    return NULL;
}

/* With a daemon already running: gives the exit status, or UNDECIDED once it is gone. */
static int defer_to_running(Server *server, Arena *arena) {
    DaemonState state = daemon_query(arena, &server->paths);
    if (!state.running)
        return UNDECIDED;
    if (server->starter == STARTER_SERVICE && state.starter != STARTER_SERVICE) {
        const char *problem = daemon_stop(arena, &server->paths);
        return problem ? log_fail(EXIT_FAILURE, "%s", problem) : UNDECIDED;
    }
    if (!text_equals(state.sockets[DEFAULT_ENGINE], server->paths.sockets[DEFAULT_ENGINE]))
        log_say(LOG_WARNING, "its sockets stay in %s until `container-gateway stop`",
                path_parent(arena, state.sockets[DEFAULT_ENGINE]));
    return daemon_reload(arena, &server->paths, &server->first_options.flags, server->starter);
}

static int configure(Server *server, Arena *arena) {
    Strings warnings = {0};
    const char *problem = server_configure(server, arena, &server->first_options.flags, &warnings);
    if (!problem)
        problem = paths_make_private(arena, &server->paths);
    for (size_t i = 0; i < warnings.count; i++)
        log_say(LOG_WARNING, "%s", warnings.items[i]);
    return problem ? log_fail(EXIT_USAGE, "%s", problem) : UNDECIDED;
}

/* Gives UNDECIDED once this process is the project's one daemon; else the exit status. */
static int claim(Server *server) {
    for (int waited = 0;;) {
        SCOPED(arena_deinit) Arena arena = {0};
        int status = defer_to_running(server, &arena);
        if (status == UNDECIDED && !server->gateway.policy)
            status = configure(server, &arena);
        if (status != UNDECIDED)
            return status;
        /* If the socket is a service manager's, connecting to it has just started the daemon. Give
         * that time. */
        const char *taken = other_listener(server);
        if (taken && waited >= LISTENER_WAIT)
            return log_fail(EXIT_USAGE, "another program listens on %s; stop it first", taken);
        if (taken) {
            uv_sleep(LISTENER_POLL);
            waited += LISTENER_POLL;
            continue;
        }
        server->lock = lock_take(&arena, &server->paths);
        if (server->lock >= 0)
            return UNDECIDED;
        if (server->lock != -EAGAIN)
            return log_fail(EXIT_FAILURE, "cannot lock %s: %s", server->paths.state_directory,
                            strerror(-server->lock));
    }
}

static const char *start_keeper(Server *server, Arena *arena) {
    const Paths *paths = &server->paths;
    const char *pid_file = server->first_options.pid_file;
    const char *problem = NULL;
    SCOPED(file_close) int directory = -1;
    if (pid_file)
        directory = directory_open(arena, path_parent(arena, pid_file), &server->roots,
                                   DIRECTORY_MAKE, &problem);
    if (problem)
        return arena_format(arena, "--pid-file: %s", problem);
    KeeperSetup setup = {.pid_directory = directory,
                         .pid_name = pid_file ? path_name(pid_file) : NULL};
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        if (!backend_of(kind)->service)
            continue;
        /* The name holds our pid, because the service of a killed gateway removes its own socket as
         * it ends. */
        server->service_sockets[kind] = setup.service_sockets[kind] =
            arena_format(server->arena, "%s/%s-%ld.sock", paths->runtime_directory,
                         engine_kind_name(kind), (long)getpid());
        setup.service_logs[kind] =
            arena_format(arena, "%s/%s.log", paths->state_directory, engine_kind_name(kind));
    }
    server->gateway.keeper = keeper_start(&setup);
    if (!server->gateway.keeper)
        return arena_format(arena, "cannot start a process: %s", strerror(errno));
    keeper_set_roots(server->gateway.keeper, &server->roots);
    int error = 0;
    if (pid_file)
        error = file_replace(directory, path_name(pid_file),
                             bytes_of(arena_format(arena, "%ld\n", (long)getpid())), 0644);
    return error ? arena_format(arena, "--pid-file: %s: %s", pid_file, strerror(-error)) : NULL;
}

static void confine_writes(Server *server, Arena *arena) {
    const Paths *paths = &server->paths;
    Confinement confinement = {0};
    for (size_t i = 0; i < server->roots.count; i++)
        strings_add(arena, &confinement.writable, server->roots.items[i]);
    strings_add(arena, &confinement.writable, paths->state_directory);
    strings_add(arena, &confinement.writable, paths->runtime_directory);
    if (!resolve_holder(arena, paths->run_directory, &confinement.writable)) {
        strings_add(arena, &confinement.writable, paths->run_directory);
        confinement.socket_parent = path_parent(arena, paths->run_directory);
    }
    /* Placeholders are listed in git's info/exclude, which for a worktree is outside the project.
     */
    const char *top = NULL, *repository = exclude_locate(arena, paths->project.root, &top);
    const char *info = repository ? path_join(arena, repository, "info") : NULL;
    if (info && !resolve_holder(arena, info, &server->roots))
        confinement.editable = info;
    server->confined = confine(&confinement);
}

static const char *open_sockets(Server *server, Arena *arena) {
    Gateway *gateway = &server->gateway;
    RunDirectory *run = &server->run;
    run->paths = &server->paths;
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        if (kind == DEFAULT_ENGINE || gateway->engines[kind].enabled)
            run->sockets[kind].endpoint = gateway->endpoints[kind];
    for (size_t i = 0; i < server->manager.socket_count; i++) {
        const struct PassedSocket *passed = &server->manager.sockets[i];
        server->inherited[i] =
            listener_open(passed->fd, endpoint_accept, gateway->endpoints[passed->kind]);
        if (!server->inherited[i])
            return arena_format(arena, "cannot listen on %s", passed->path);
        if (resolve_same(passed->path, server->paths.sockets[passed->kind]))
            run_directory_adopt(run, passed->kind);
    }
    const char *problem = run_directory_listen(arena, run, &server->roots, DIRECTORY_MAKE);
    if (problem)
        run_directory_close(arena, run, &server->roots);
    return problem;
}

static void on_engine_found(Engine *engine, void *server) {
    services_engine_found(&((Server *)server)->gateway, engine);
}

static void wire_gateway(Server *server) {
    Gateway *gateway = &server->gateway;
    gateway->project = server->paths.project;
    gateway->home = server->paths.home;
    gateway->run_directory = server->paths.run_directory;
    gateway->state_directory = server->paths.state_directory;
    gateway->runtime_directory = server->paths.runtime_directory;
    gateway->read_denials = agents_read_denials;
    gateway->serve_client = endpoint_accept;
    EngineSetup setup = {.locate = server_locate,
                         .found = on_engine_found,
                         .data = server,
                         .timeout = server->options.backend_timeout};
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        server->endpoints[kind] = (Endpoint){gateway, kind, dispatch};
        gateway->endpoints[kind] = &server->endpoints[kind];
        engine_init(&gateway->engines[kind], kind, &setup);
        gateway->engines[kind].enabled = server->first_options.seeks[kind];
    }
    gateway->audit = audit_open(gateway->state_directory);
}

/* The process that started the daemon reads its standard error up to a NUL, and then returns. */
static void release_starter(const Server *server, Arena *arena) {
    (void)file_write_all(STDERR_FILENO, (Bytes){"", 1});
    const char *log = path_join(arena, server->paths.state_directory, DAEMON_LOG);
    if (!process_redirect(STDERR_FILENO, log, O_WRONLY | O_APPEND | O_CREAT))
        (void)process_redirect(STDERR_FILENO, "/dev/null", O_WRONLY);
}

static int start(Server *server) {
    SCOPED(arena_deinit) Arena arena = {0};
    const Paths *paths = &server->paths;
    unlink(path_join(&arena, paths->state_directory, RELOAD_FILE));
    if (stat(paths->project.root, &server->project_file) < 0 ||
        stat(paths->runtime_directory, &server->runtime_file) < 0 || chdir("/") < 0)
        return log_fail(EXIT_USAGE, "%s: %s", paths->project.root, strerror(errno));
    /* These directories are made now, since Landlock can only allow paths that exist. */
    const char *problem = NULL;
    int made =
        directory_open(&arena, paths->run_directory, &server->roots, DIRECTORY_MAKE, &problem);
    file_close(&made);
    if (problem)
        return log_fail(EXIT_USAGE, "cannot use the run directory: %s", problem);
    problem = start_keeper(server, &arena);
    if (problem)
        return log_fail(EXIT_USAGE, "%s", problem);
    process_raise_file_limit();
    confine_writes(server, &arena);
    wire_gateway(server);
    int error = server->gateway.audit ? server_watch(server) : -ENOMEM;
    if (!error)
        error = services_open(&server->gateway);
    if (error)
        return log_fail(EXIT_FAILURE, "cannot start: %s", strerror(-error));
    problem = open_sockets(server, &arena);
    if (problem)
        return log_fail(EXIT_USAGE, "%s", problem);
    server_publish(server);
    server_announce(server, LOG_INFO, "serving %s in %s", paths->project.root,
                    paths->run_directory);
    service_manager_notify(&server->manager, "READY=1");
    if (server->detached)
        release_starter(server, &arena);
    return UNDECIDED;
}

static void reset_process(bool detached) {
    process_reset_signals();
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    /* If one of these were closed, a socket would get its number, and our messages with it. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 || (detached && fd != STDERR_FILENO))
            (void)process_redirect(fd, "/dev/null", O_RDWR);
    if (detached) {
        (void)setsid();
        process_close_inherited(-1);
    }
}

int server_main(Arena *arena, const Paths *paths, const Pairs *flags, const char *detached_by) {
    /* Never freed: modules point into it until the process ends. */
    Server *server = arena_alloc(arena, sizeof *server);
    if (!server)
        return log_fail(EXIT_FAILURE, "out of memory");
    *server = (Server){.arena = arena, .paths = *paths, .detached = detached_by};
    reset_process(server->detached);
    const char *problem =
        serve_options_read(arena, server->paths.home, flags, &server->first_options);
    if (!problem && !detached_by)
        problem = service_manager_take(arena, &server->manager);
    if (problem)
        return log_fail(EXIT_USAGE, "%s", problem);
    log_set_level(server->first_options.log_level);
    server->starter = server->manager.managed ? STARTER_SERVICE : starter_find(detached_by);
    int status = claim(server);
    if (status == UNDECIDED)
        status = start(server);
    if (status == UNDECIDED)
        server_run(server);
    keeper_stop(server->gateway.keeper);
    exit(status);
}
