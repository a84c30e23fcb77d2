#include "backends/discovery/discovery.h"
#include "common/base/path.h"
#include "common/system/confine.h"
#include "common/system/files.h"
#include "common/system/process.h"
#include "common/system/resolve.h"
#include "gateway/binds/exclude.h"
#include "gateway/commands/server.h"
#include "gateway/state/audit.h"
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
    for (size_t kind = 0; !server->service.socket_count && kind < ENGINE_KINDS; kind++) {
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
static int meet_running(Server *server, Arena *arena) {
    DaemonState state = daemon_query(arena, &server->paths);
    if (!state.running)
        return UNDECIDED;
    if (server->starter == STARTER_SERVICE && state.starter != STARTER_SERVICE) {
        const char *problem = daemon_stop(arena, &server->paths);
        return problem ? command_fail(EXIT_FAILURE, "%s", problem) : UNDECIDED;
    }
    if (!text_equals(state.sockets[ENGINE_DOCKER], server->paths.sockets[ENGINE_DOCKER]))
        log_say(LOG_WARNING, "its sockets stay in %s until `container-gateway stop`",
                path_parent(arena, state.sockets[ENGINE_DOCKER]));
    return daemon_reload(arena, &server->paths, &server->first_options.flags, server->starter);
}

static int configure(Server *server, Arena *arena) {
    Strings warnings = {0};
    const char *problem = server_configure(server, arena, &server->first_options.flags, &warnings);
    if (!problem)
        problem = paths_make_private(arena, &server->paths);
    for (size_t i = 0; i < warnings.count; i++)
        log_say(LOG_WARNING, "%s", warnings.items[i]);
    return problem ? command_fail(EXIT_USAGE, "%s", problem) : UNDECIDED;
}

/* Gives UNDECIDED once this process is the project's one daemon; else the exit status. */
static int claim(Server *server) {
    for (int waited = 0;;) {
        SCOPED(arena_deinit) Arena arena = {0};
        int status = meet_running(server, &arena);
        if (status == UNDECIDED && !server->gateway.policy)
            status = configure(server, &arena);
        if (status != UNDECIDED)
            return status;
        /* If it is a service manager's, knocking has started the daemon: give that time. */
        const char *taken = other_listener(server);
        if (taken && waited >= LISTENER_WAIT)
            return command_fail(EXIT_USAGE, "another program listens on %s; stop it first", taken);
        if (taken) {
            uv_sleep(LISTENER_POLL);
            waited += LISTENER_POLL;
            continue;
        }
        server->lock = lock_take(&arena, &server->paths);
        if (server->lock >= 0)
            return UNDECIDED;
        if (server->lock != -EAGAIN)
            return command_fail(EXIT_FAILURE, "cannot lock %s: %s", server->paths.state_directory,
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
    /* Its own name, as the service of a killed gateway removes its socket while it ends. */
    server->podman_socket =
        arena_format(server->arena, "%s/podman-%ld.sock", paths->runtime_directory, (long)getpid());
    server->gateway.keeper = keeper_start(
        &(KeeperSetup){.podman_socket = server->podman_socket,
                       .podman_log = path_join(arena, paths->state_directory, PODMAN_LOG),
                       .pid_directory = directory,
                       .pid_name = pid_file ? path_name(pid_file) : NULL});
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
        if (kind == ENGINE_DOCKER || gateway->serves[kind])
            run->sockets[kind].door = &gateway->doors[kind];
    for (size_t i = 0; i < server->service.socket_count; i++) {
        const struct ServiceSocket *passed = &server->service.sockets[i];
        server->inherited[i] =
            listener_open(passed->fd, gateway_accept, &gateway->doors[passed->kind]);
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

static void describe_gateway(Server *server) {
    Gateway *gateway = &server->gateway;
    gateway->project = server->paths.project;
    gateway->home = server->paths.home;
    gateway->run_directory = server->paths.run_directory;
    gateway->state_directory = server->paths.state_directory;
    gateway->runtime_directory = server->paths.runtime_directory;
    memcpy(gateway->serves, server->first_options.seeks, sizeof gateway->serves);
    gateway->engine_setup.locate = server_locate;
    gateway->engine_setup.data = server;
    gateway->audit = audit_open(gateway->state_directory);
}

/* Whoever started it reads standard error up to a NUL, and must not be kept waiting after it. */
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
        return command_fail(EXIT_USAGE, "%s: %s", paths->project.root, strerror(errno));
    /* Made now, as confinement can only allow what exists. */
    const char *problem = NULL;
    int made =
        directory_open(&arena, paths->run_directory, &server->roots, DIRECTORY_MAKE, &problem);
    file_close(&made);
    if (problem)
        return command_fail(EXIT_USAGE, "cannot use the run directory: %s", problem);
    problem = start_keeper(server, &arena);
    if (problem)
        return command_fail(EXIT_USAGE, "%s", problem);
    process_raise_file_limit();
    confine_writes(server, &arena);
    describe_gateway(server);
    int error = server->gateway.audit ? server_watch(server) : -ENOMEM;
    if (!error)
        error = gateway_open(&server->gateway);
    if (error)
        return command_fail(EXIT_FAILURE, "cannot start: %s", strerror(-error));
    problem = open_sockets(server, &arena);
    if (problem)
        return command_fail(EXIT_USAGE, "%s", problem);
    server_publish(server);
    server_announce(server, LOG_INFO, "serving %s in %s", paths->project.root,
                    paths->run_directory);
    service_notify(&server->service, "READY=1");
    if (server->detached)
        release_starter(server, &arena);
    return UNDECIDED;
}

static void shed_surroundings(bool detached) {
    process_reset_signals();
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    /* A closed one would pass its number to a socket, and messages would go there. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 || (detached && fd != STDERR_FILENO))
            (void)process_redirect(fd, "/dev/null", O_RDWR);
    if (detached) {
        (void)setsid();
        process_close_inherited(-1);
    }
}

static int run(Invocation *invocation) {
    Arena *arena = invocation->arena;
    if (command_flag(invocation, "daemon")) {
        const char *said = NULL;
        int status = daemon_start(invocation, STARTER_USER, &said);
        (void)file_write_all(STDERR_FILENO, bytes_of(said));
        return status;
    }
    /* Never freed: modules point into it until the process ends. */
    Server *server = arena_alloc(arena, sizeof *server);
    if (!server)
        return command_fail(EXIT_FAILURE, "out of memory");
    const char *detached_by = command_flag(invocation, "detached-by");
    *server = (Server){.arena = arena, .paths = invocation->paths, .detached = detached_by};
    shed_surroundings(server->detached);
    const char *problem =
        serve_options_read(arena, server->paths.home, &invocation->flags, &server->first_options);
    if (!problem && !detached_by)
        problem = service_take(arena, &server->service);
    if (problem)
        return command_fail(EXIT_USAGE, "%s", problem);
    log_set_level(server->first_options.log_level);
    server->starter = server->service.managed ? STARTER_SERVICE : starter_find(detached_by);
    int status = claim(server);
    if (status == UNDECIDED)
        status = start(server);
    if (status == UNDECIDED)
        server_run(server);
    keeper_stop(server->gateway.keeper);
    exit(status);
}

static const Flag flags[] = {
    {"daemon", NULL, "run in the background, and return once listening"},
    {"detached-by", "STARTER", NULL}, /* how daemon_start runs it */
    {0},
};

const Command serve_command = {.name = "serve",
                               .summary = "Serve the project, or reload its running gateway",
                               .flags = flags,
                               .traits = COMMAND_SERVE_FLAGS,
                               .run = run};
