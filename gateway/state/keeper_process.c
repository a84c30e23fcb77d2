#include "gateway/state/keeper_process.h"

#include "backends/backends.h"
#include "common/system/files.h"
#include "common/system/process.h"
#include "common/system/resolve.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

typedef struct {
    const KeeperSetup *setup;
    Arena arena; /* of the roots */
    Strings roots;
    pid_t services[ENGINE_KINDS];
} KeeperState;

static int make_file(int directory, const KeeperRequest *request) {
    SCOPED(file_close)
    int fd =
        openat(directory, request->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, request->mode);
    if (fd < 0)
        return -errno;
    int error = file_write_all(fd, bytes_of(request->content));
    if (error)
        unlinkat(directory, request->name, 0);
    return error;
}

int keeper_change(int directory, const KeeperRequest *request) {
    if (strchr(request->name, '/'))
        return -EINVAL;
    if (request->job == KEEPER_MAKE_FILE)
        return make_file(directory, request);
    int result = request->job == KEEPER_REMOVE ? unlinkat(directory, request->name, request->flags)
                                               : mkdirat(directory, request->name, request->mode);
    return result < 0 ? -errno : 0;
}

/* Always false without /proc. Only Linux confines the daemon, so elsewhere it never asks. */
static bool in_a_root(Arena *arena, const KeeperState *state, int directory) {
    const char *link = arena_format(arena, "/proc/self/fd/%d", directory);
    return resolve_holder(arena, link, &state->roots) && !arena->failed;
}

static bool service_runs(KeeperState *state, EngineKind kind) {
    pid_t *pid = &state->services[kind];
    if (*pid > 0 && waitpid(*pid, NULL, WNOHANG) != 0)
        *pid = 0;
    return *pid > 0;
}

static void unset_variables(Arena *arena, const char *names) {
    Strings list = strings_split(arena, names, ' ');
    for (size_t i = 0; i < list.count; i++)
        unsetenv(list.items[i]);
}

static _Noreturn void exec_service(Arena *arena, const KeeperState *state, EngineKind kind,
                                   const char *program) {
    const EngineService *service = backend_of(kind)->service;
    unset_variables(arena, service->unwanted_variables);
    /* These are meant for the daemon, from its service manager. */
    unset_variables(arena, "LISTEN_FDS LISTEN_PID NOTIFY_SOCKET");
    /* Podman runs conmon, the runtime and more from PATH, so the agent must not be able to write
     * any of its entries. */
    Strings trusted = resolve_search_path(arena, &state->roots);
    Strings arguments = strings_split(
        arena, arena_format(arena, "%s %s %s", service->program, service->command, service->flags),
        ' ');
    strings_add(arena, &arguments,
                arena_format(arena, "unix://%s", state->setup->service_sockets[kind]));
    strings_add(arena, &arguments, NULL);
    process_reset_signals();
    process_close_inherited(-1);
#ifdef __linux__
    (void)prctl(PR_SET_PDEATHSIG, SIGTERM);
#endif
    (void)process_redirect(STDERR_FILENO, state->setup->service_logs[kind],
                           O_WRONLY | O_CREAT | O_TRUNC);
    if (setenv("PATH", strings_join(arena, &trusted, ":"), 1) == 0 && !arena->failed)
        execv(program, (char *const *)arguments.items);
    _exit(EXIT_FAILURE);
}

static int start_service(Arena *arena, KeeperState *state, EngineKind kind) {
    const char *socket = state->setup->service_sockets[kind];
    pid_t *pid = &state->services[kind];
    if (service_runs(state, kind)) {
        if (access(socket, F_OK) == 0)
            return 0;
        kill(*pid, SIGKILL); /* the service is unreachable; its containers go on */
        (void)waitpid(*pid, NULL, 0);
        *pid = 0;
    }
    const char *program =
        socket ? resolve_program(arena, &state->roots, backend_of(kind)->service->program) : NULL;
    if (!program)
        return -ENOENT;
    unlink(socket);
    *pid = fork();
    if (*pid == 0)
        exec_service(arena, state, kind, program);
    return *pid < 0 ? -errno : 0;
}

static int perform(KeeperState *state, int directory, const KeeperRequest *request) {
    SCOPED(arena_deinit) Arena arena = {0};
    switch (request->job) {
    case KEEPER_MAKE_DIRECTORY:
    case KEEPER_MAKE_FILE:
    case KEEPER_REMOVE:
        return in_a_root(&arena, state, directory) ? keeper_change(directory, request) : -EACCES;
    case KEEPER_FORGET_ROOTS:
        arena_deinit(&state->arena);
        state->roots = (Strings){0};
        return 0;
    case KEEPER_ADD_ROOT:
        strings_add(&state->arena, &state->roots, arena_copy(&state->arena, request->name));
        return state->arena.failed ? -ENOMEM : 0;
    case KEEPER_START_SERVICE:
        return state->arena.failed ? -ENOMEM : start_service(&arena, state, request->kind);
    case KEEPER_CHECK_SERVICE:
        return service_runs(state, request->kind) ? 0 : -ECHILD;
    }
    return -EINVAL;
}

static bool receive(int channel, KeeperRequest *request, int *directory) {
    struct iovec whole = {request, sizeof *request};
    KeeperControl control = {0};
    struct msghdr message = {.msg_iov = &whole,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (recvmsg(channel, &message, MSG_WAITALL) != sizeof *request)
        return false;
    if (message.msg_controllen && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(directory, CMSG_DATA(&control.header), sizeof *directory);
    request->name[sizeof request->name - 1] = '\0';
    request->content[sizeof request->content - 1] = '\0';
    return (unsigned)request->kind < ENGINE_KINDS;
}

/* Leaves the file if a later daemon has written its own pid there. */
static void remove_pid_file(const KeeperSetup *setup, pid_t daemon) {
    SCOPED(arena_deinit) Arena arena = {0};
    Bytes content;
    if (setup->pid_name &&
        file_read(&arena, setup->pid_directory, setup->pid_name, O_NOFOLLOW, 32, &content) == 0 &&
        text_equals(content.data, arena_format(&arena, "%ld\n", (long)daemon)))
        unlinkat(setup->pid_directory, setup->pid_name, 0);
}

_Noreturn void keeper_serve(int channel, const KeeperSetup *setup) {
    pid_t daemon = getppid();
    /* A session of its own lets the keeper outlast whatever ends the daemon, and tidy up. */
    (void)setsid();
    (void)signal(SIGTERM, SIG_IGN);
    (void)signal(SIGHUP, SIG_IGN);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        (void)process_redirect(fd, "/dev/null", O_RDWR);
#ifdef __linux__
    (void)prctl(PR_SET_NAME, "gateway-keeper");
#endif
    KeeperState state = {.setup = setup};
    for (KeeperRequest request;;) {
        SCOPED(file_close) int directory = -1;
        if (!receive(channel, &request, &directory))
            break;
        int answer = perform(&state, directory, &request);
        if (write(channel, &answer, sizeof answer) != sizeof answer)
            break;
    }
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        if (service_runs(&state, kind))
            kill(state.services[kind], SIGTERM);
        if (setup->service_sockets[kind])
            unlink(setup->service_sockets[kind]);
    }
    remove_pid_file(setup, daemon);
    _exit(EXIT_SUCCESS);
}
