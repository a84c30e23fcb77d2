/* `container-gateway bridge`: runs before each shell command, so it is quick and silent. */
#include "common/base/path.h"
#include "common/system/files.h"
#include "gateway/agents/agents.h"
#include "gateway/bridge/inside.h"
#include "gateway/cli/command.h"
#include "gateway/daemon/control.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    READY_TIMEOUT = 2000
};

static const Flag flags[] = {
    {"port", "PORT", "the gateway's loopback port"},
    {"directory", "DIR", "the gateway's runtime directory, with the secret and the ports"},
    {"on-demand", NULL, "leave the sandbox's proxy alone until a client comes"},
    {0},
};

static bool mirror_stored_ports(Arena *arena, Inside *inside, const char *directory) {
    Bytes stored;
    Ports ports;
    if (!directory ||
        file_read(arena, AT_FDCWD, path_join(arena, directory, CONTACT_PORTS_FILE), 0,
                  sizeof ports.items, &stored) < 0 ||
        !ports_decode(stored, &ports))
        return false;
    inside_mirror(inside, &ports);
    return true;
}

/* Lets go of the shell command's output, since its reader waits until every process has closed
 * it. */
static void leave_command(void) {
    setsid();
    (void)signal(SIGPIPE, SIG_IGN);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && null >= 0; fd++)
        dup2(null, fd);
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        (void)setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* With @wait, returns only once the child has learnt the ports from the gateway. */
static int detach(Inside *inside, bool wait) {
    int ready[2] = {-1, -1};
    pid_t child = wait && pipe(ready) < 0 ? -1 : fork();
    if (child < 0)
        return EXIT_FAILURE;
    if (child == 0) {
        file_close(&ready[0]);
        inside->ready = ready[1];
        leave_command();
        _exit(task_run(inside_serve, inside) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    file_close(&ready[1]);
    if (wait)
        (void)poll(&(struct pollfd){.fd = ready[0], .events = POLLIN}, 1, READY_TIMEOUT);
    return EXIT_SUCCESS;
}

/* Exit status 0 tells the shell line that the hook wrote to point the clients at the bridge. */
static int run(Invocation *invocation) {
    Arena *arena = invocation->arena;
    Dialer dialer = {.contact.port = contact_parse_port(command_flag(invocation, "port")),
                     .named = !command_flag(invocation, "on-demand")};
    if (!dialer.contact.port)
        return log_fail(EXIT_USAGE, "--port needs a number from 1024 to 65535");
    if (!agents_in_sandbox() || !proxy_parse(arena, getenv("HTTP_PROXY"), &dialer.proxy))
        return EXIT_NOT_RUNNING;
    const char *directory = command_flag(invocation, "directory");
    dialer.has_secret = contact_parse_secret(&dialer.contact, getenv(CONTACT_SECRET_VARIABLE)) ||
                        (directory && contact_read_secret(&dialer.contact, directory) == 0);

    Inside inside = {.dialer = dialer, .ready = -1};
    int error = inside_listen(&inside);
    if (error)
        return error == -EADDRINUSE ? EXIT_SUCCESS : EXIT_FAILURE;
    return detach(&inside, dialer.named && !mirror_stored_ports(arena, &inside, directory));
}

const Command bridge_command = {
    .name = "bridge",
    .summary = "Carry the clients out of the Linux sandbox (the hook arranges this)",
    .flags = flags,
    .traits = COMMAND_NO_PATHS,
    .run = run,
};
