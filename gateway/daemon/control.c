#include "gateway/daemon/control.h"

#include "backends/backends.h"
#include "common/base/path.h"
#include "common/system/files.h"
#include "gateway/daemon/options.h"
#include "gateway/state/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ANSWER_WAIT = 20000, /* milliseconds */
    PROBE_WAIT = 15000,
    STOP_WAIT = 5000
};

#ifdef __APPLE__
extern char **environ;
#endif

const char *const starter_names[STARTERS] = {
    [STARTER_USER] = "user", [STARTER_HOOK] = "hook", [STARTER_SERVICE] = "service"};

Starter starter_find(const char *name) {
    for (Starter starter = 0; starter < STARTERS; starter++)
        if (text_equals(name, starter_names[starter]))
            return starter;
    return STARTER_USER;
}

DaemonState daemon_query(Arena *arena, const Paths *paths) {
    LockState lock = lock_inspect(arena, paths);
    DaemonState state = {.running = lock.held,
                         .pid = lock.pid,
                         .starter = starter_find(json_text(json_get(lock.record, "started_by"))),
                         .lacks_buildkit = json_is_true(json_get(lock.record, "podman_alone")),
                         .record = lock.record};
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        state.sockets[kind] = json_text_or(JSON_AT(lock.record, "sockets", engine_kind_name(kind)),
                                           paths->sockets[kind]);
    return state;
}

typedef bool Condition(const LockState *lock, const char *wanted);

static bool has_ended(const LockState *lock, const char *wanted) {
    (void)lock;
    (void)wanted;
    return false;
}

static bool is_listening(const LockState *lock, const char *wanted) {
    (void)wanted;
    return lock->record;
}

static bool has_probed(const LockState *lock, const char *before) {
    const Json *probes = json_get(lock->record, "probes");
    return probes && !text_equals(probes->text, before);
}

static bool has_answered(const LockState *lock, const char *token) {
    return text_equals(json_text(JSON_AT(lock->record, "reload", "token")), token);
}

/* Until @condition holds or the daemon @pid has ended; false after @patience milliseconds. */
static bool await(const Paths *paths, pid_t pid, Condition *condition, const char *wanted,
                  uint64_t timeout) {
    uint64_t deadline = uv_hrtime() + timeout * 1000000;
    for (unsigned round = 0; uv_hrtime() < deadline; round++) {
        SCOPED(arena_deinit) Arena arena = {0};
        LockState lock = lock_inspect(&arena, paths);
        if (!lock.held || lock.pid != pid || condition(&lock, wanted))
            return true;
        uv_sleep(1 + round / 20);
    }
    return false;
}

/* The daemon is ready for signals once it has published its record. */
static DaemonState query_settled(Arena *arena, const Paths *paths) {
    for (;;) {
        DaemonState state = daemon_query(arena, paths);
        if (!state.running || state.record ||
            !await(paths, state.pid, is_listening, NULL, ANSWER_WAIT))
            return state;
    }
}

DaemonState daemon_probe(Arena *arena, const Paths *paths) {
    DaemonState state = query_settled(arena, paths);
    const Json *probes = json_get(state.record, "probes");
    if (!probes || !state.pid || kill(state.pid, SIGNAL_PROBE) < 0)
        return state;
    (void)await(paths, state.pid, has_probed, probes->text, PROBE_WAIT);
    return query_settled(arena, paths);
}

void daemon_release(Arena *arena, const Paths *paths) {
    DaemonState state = daemon_query(arena, paths);
    if (state.record && state.pid && state.starter == STARTER_HOOK)
        kill(state.pid, SIGNAL_RELEASE);
}

static const char *send_signal(Arena *arena, const DaemonState *state, int number) {
    if (!state->pid)
        return "the gateway runs outside this sandbox or container; run this command there";
    if (kill(state->pid, number) < 0 && errno != ESRCH)
        return arena_format(arena, "cannot signal the gateway, pid %ld: %s", (long)state->pid,
                            strerror(errno));
    return NULL;
}

const char *daemon_stop(Arena *arena, const Paths *paths) {
    static const int signals[] = {SIGTERM, SIGKILL};
    DaemonState state = daemon_query(arena, paths);
    for (size_t i = 0; state.running && i < COUNT(signals); i++) {
        const char *problem = send_signal(arena, &state, signals[i]);
        if (problem)
            return problem;
        state.running = !await(paths, state.pid, has_ended, NULL, STOP_WAIT);
    }
    return state.running ? arena_format(arena, "pid %ld does not end", (long)state.pid) : NULL;
}

static const char *write_request(Arena *arena, const Paths *paths, const Json *request) {
    const char *path = path_join(arena, paths->state_directory, RELOAD_FILE);
    Bytes content = bytes_of(json_encode(arena, request));
    SCOPED(file_close) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    int error = fd < 0 ? -errno : file_write_all(fd, content);
    return error ? arena_format(arena, "cannot write %s: %s", path, strerror(-error)) : NULL;
}

static int report_reload(const DaemonState *state) {
    const Json *answer = json_get(state->record, "reload");
    JSON_EACH(warning, json_get(answer, "warnings"))
        log_say(LOG_WARNING, "%s", json_text_or(warning, ""));
    const char *problem = json_text(json_get(answer, "problem"));
    if (problem)
        return log_fail(EXIT_USAGE, "%s; the running gateway keeps its old policy", problem);
    if (!json_is_true(json_get(state->record, "listening")))
        return log_fail(EXIT_FAILURE,
                        "the gateway, pid %ld, has lost its sockets and cannot make them again; "
                        "see `container-gateway log`, or stop it and serve again",
                        (long)state->pid);
    log_say(LOG_INFO, "already running as pid %ld; policy reloaded", (long)state->pid);
    return EXIT_SUCCESS;
}

int daemon_reload(Arena *arena, const Paths *paths, const Pairs *flags, Starter starter) {
    enum {
        LOCK_WAIT_MS = 5000
    };
    /* One request at a time, as they share a file. */
    SCOPED(file_close) int lock = open(paths->state_directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* The wait is bounded: a sandboxed agent that can read the directory can also lock it. */
    for (int waited = 0; waited < LOCK_WAIT_MS && flock(lock, LOCK_EX | LOCK_NB) < 0; waited++)
        uv_sleep(1);
    DaemonState state = query_settled(arena, paths);
    if (!state.running)
        return -1;
    const char *token = arena_format(arena, "%ld.%" PRIu64, (long)getpid(), uv_hrtime());
    Json *request = json_new(arena, JSON_OBJECT);
    json_set_string(arena, request, "token", token);
    json_set_string(arena, request, "started_by", starter_names[starter]);
    json_set(request, "flags", serve_flags_encode(arena, flags));
    const char *problem = write_request(arena, paths, request);
    if (!problem && state.record)
        problem = send_signal(arena, &state, SIGNAL_RELOAD);
    if (problem)
        return log_fail(EXIT_FAILURE, "%s", problem);
    if (!state.record || !await(paths, state.pid, has_answered, token, ANSWER_WAIT))
        return log_fail(EXIT_FAILURE,
                        "the gateway, pid %ld, does not answer; try `container-gateway stop`",
                        (long)state.pid);
    state = query_settled(arena, paths);
    return has_answered(&(LockState){.record = state.record}, token) ? report_reload(&state) : -1;
}

/* Runs @arguments with its output in a pipe, whose reading end it returns; or negative errno. */
static int spawn_piped(const char *program, const Strings *arguments, pid_t *pid) {
    int ends[2];
    int error = uv_pipe(ends, 0, 0);
    if (error)
        return error;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    error = posix_spawn(pid, program, &actions, NULL, (char *const *)arguments->items, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error)
        close(ends[0]);
    return error ? -error : ends[0];
}

static Strings daemon_arguments(Arena *arena, const Paths *paths, bool moves_run_directory,
                                const ServeOptions *options, const char *program, Starter starter) {
    Pairs flags = {0};
    pairs_add(arena, &flags, "project", paths->asked_root);
    if (moves_run_directory)
        pairs_add(arena, &flags, "run-dir", paths->run_directory);
    for (size_t i = 0; i < options->flags.count; i++)
        pairs_add(arena, &flags, options->flags.items[i].key, options->flags.items[i].value);
    pairs_add(arena, &flags, "detached-by", starter_names[starter]);
    Strings arguments = {0};
    strings_add(arena, &arguments, program);
    strings_add(arena, &arguments, "serve");
    JSON_EACH(flag, serve_flags_encode(arena, &flags))
        strings_add(arena, &arguments, json_text(flag));
    strings_add(arena, &arguments, NULL);
    return arguments;
}

static int fail_to_start(Arena *arena, int status, const char *problem, const char **said) {
    *said = arena_format(arena, "container-gateway: error: %s\n", text_printable(arena, problem));
    return status;
}

int daemon_start(Arena *arena, const Paths *paths, const Pairs *flags, Starter starter,
                 const char **said) {
    ServeOptions options;
    const char *problem = serve_options_read(arena, paths->home, flags, &options);
    if (problem)
        return fail_to_start(arena, EXIT_USAGE, problem, said);
    const char *program = paths_program(arena);
    Strings arguments =
        daemon_arguments(arena, paths, pairs_get(flags, "run-dir"), &options, program, starter);
    pid_t pid = 0;
    (void)signal(SIGCHLD, SIG_DFL);
    SCOPED(file_close)
    int output = program && !arena->failed ? spawn_piped(program, &arguments, &pid) : -ENOMEM;
    if (output < 0)
        return fail_to_start(arena, EXIT_FAILURE,
                             arena_format(arena, "cannot start: %s", strerror(-output)), said);
    /* The daemon ends its messages with a NUL once it listens. */
    Text messages = {.arena = arena};
    bool listening = false;
    char piece[1024];
    for (ssize_t count; !listening && (count = read(output, piece, sizeof piece)) > 0;) {
        text_add_bytes(&messages, (Bytes){piece, (size_t)count});
        listening = piece[count - 1] == '\0';
    }
    *said = text_string(&messages);
    int status = 0;
    if (listening)
        return EXIT_SUCCESS;
    if (waitpid(pid, &status, 0) == pid && WIFEXITED(status))
        return WEXITSTATUS(status);
    return fail_to_start(arena, EXIT_FAILURE, "the gateway was killed as it started", said);
}

Pairs daemon_variables(Arena *arena, const DaemonState *state) {
    Pairs variables = {0};
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        pairs_add(arena, &variables, backend_of(kind)->host_variable,
                  arena_format(arena, "unix://%s", state->sockets[kind]));
    if (state->lacks_buildkit)
        pairs_add(arena, &variables, "DOCKER_BUILDKIT", "0");
    return variables;
}

GatewayView daemon_view(Arena *arena, const Paths *paths, const DaemonState *state) {
    GatewayView view = {.paths = paths,
                        .running = state->running,
                        .runtime_directory = json_text_or(
                            json_get(state->record, "runtime_directory"), paths->runtime_directory),
                        .variables = daemon_variables(arena, state)};
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        view.sockets[kind] = state->sockets[kind];
        view.engine_sockets[kind] =
            json_text(JSON_AT(state->record, "engines", engine_kind_name(kind), "socket"));
    }
    return view;
}
