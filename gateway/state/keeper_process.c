#include "gateway/state/keeper_process.h"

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
    pid_t podman;
} Duties;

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

/* Only Linux confines the daemon, so elsewhere nothing needs to pass this. */
static bool in_a_root(Arena *arena, const Duties *duties, int directory) {
    const char *link = arena_format(arena, "/proc/self/fd/%d", directory);
    return resolve_holder(arena, link, &duties->roots) && !arena->failed;
}

static bool podman_runs(Duties *duties) {
    if (duties->podman > 0 && waitpid(duties->podman, NULL, WNOHANG) != 0)
        duties->podman = 0;
    return duties->podman > 0;
}

static _Noreturn void become_podman(Arena *arena, const Duties *duties, const char *program) {
    /* These would make it a client, perhaps of this very gateway, or of the service manager. */
    static const char *const dropped[] = {"CONTAINER_HOST", "CONTAINER_CONNECTION",
                                          "DOCKER_HOST",    "LISTEN_FDS",
                                          "LISTEN_PID",     "NOTIFY_SOCKET"};
    for (size_t i = 0; i < COUNT(dropped); i++)
        unsetenv(dropped[i]);
    /* It runs conmon, the runtime and more from PATH, where the agent must have no say. */
    Strings trusted = resolve_search_path(arena, &duties->roots);
    const char *url = arena_format(arena, "unix://%s", duties->setup->podman_socket);
    process_reset_signals();
    process_close_inherited(-1);
#ifdef __linux__
    (void)prctl(PR_SET_PDEATHSIG, SIGTERM);
#endif
    (void)process_redirect(STDERR_FILENO, duties->setup->podman_log, O_WRONLY | O_CREAT | O_TRUNC);
    if (setenv("PATH", strings_join(arena, &trusted, ":"), 1) == 0 && !arena->failed)
        execl(program, "podman", "system", "service", "--time=0", url, (char *)NULL);
    _exit(EXIT_FAILURE);
}

static int start_podman(Arena *arena, Duties *duties) {
    if (podman_runs(duties)) {
        if (access(duties->setup->podman_socket, F_OK) == 0)
            return 0;
        kill(duties->podman, SIGKILL); /* nobody can reach it; its containers go on */
        (void)waitpid(duties->podman, NULL, 0);
        duties->podman = 0;
    }
    const char *program = resolve_program(arena, &duties->roots, "podman");
    if (!program)
        return -ENOENT;
    unlink(duties->setup->podman_socket);
    duties->podman = fork();
    if (duties->podman == 0)
        become_podman(arena, duties, program);
    return duties->podman < 0 ? -errno : 0;
}

static int perform(Duties *duties, int directory, const KeeperRequest *request) {
    SCOPED(arena_deinit) Arena arena = {0};
    switch (request->job) {
    case KEEPER_MAKE_DIRECTORY:
    case KEEPER_MAKE_FILE:
    case KEEPER_REMOVE:
        return in_a_root(&arena, duties, directory) ? keeper_change(directory, request) : -EACCES;
    case KEEPER_FORGET_ROOTS:
        arena_deinit(&duties->arena);
        duties->roots = (Strings){0};
        return 0;
    case KEEPER_ADD_ROOT:
        strings_add(&duties->arena, &duties->roots, arena_copy(&duties->arena, request->name));
        return duties->arena.failed ? -ENOMEM : 0;
    case KEEPER_START_PODMAN:
        return duties->arena.failed ? -ENOMEM : start_podman(&arena, duties);
    case KEEPER_CHECK_PODMAN:
        return podman_runs(duties) ? 0 : -ECHILD;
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
    return true;
}

/* Unless a successor has written its own. */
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
    /* It outlasts whatever ends the daemon, to tidy up. */
    (void)setsid();
    (void)signal(SIGTERM, SIG_IGN);
    (void)signal(SIGHUP, SIG_IGN);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        (void)process_redirect(fd, "/dev/null", O_RDWR);
#ifdef __linux__
    (void)prctl(PR_SET_NAME, "gateway-keeper");
#endif
    Duties duties = {.setup = setup};
    for (KeeperRequest request;;) {
        SCOPED(file_close) int directory = -1;
        if (!receive(channel, &request, &directory))
            break;
        int answer = perform(&duties, directory, &request);
        if (write(channel, &answer, sizeof answer) != sizeof answer)
            break;
    }
    if (podman_runs(&duties))
        kill(duties.podman, SIGTERM);
    if (setup->podman_socket)
        unlink(setup->podman_socket);
    remove_pid_file(setup, daemon);
    _exit(EXIT_SUCCESS);
}
