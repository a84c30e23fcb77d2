#include "common/io/connect.h"

#include "common/io/sync.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/time.h>
#include <sys/un.h>

enum {
    /* The process cannot exit while a thread blocks, so one attempt is kept short. */
    BLOCKING_ATTEMPT_US = 200 * 1000
};

typedef struct {
    int fd;
    const struct sockaddr *address;
    socklen_t length;
    int error;
} ConnectAttempt;

static int new_socket(int family) {
#ifdef __linux__
    return socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
#else
    int fd = socket(family, SOCK_STREAM, 0);
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
#endif
}

static int try_connect(const ConnectAttempt *attempt) {
    return connect(attempt->fd, attempt->address, attempt->length) < 0 ? -errno : 0;
}

static void connect_blocking(void *data) {
    ConnectAttempt *attempt = data;
    struct timeval limit = {.tv_usec = BLOCKING_ATTEMPT_US};
    bool blocks = setsockopt(attempt->fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0 &&
                  fcntl(attempt->fd, F_SETFL, 0) == 0;
    attempt->error = blocks ? try_connect(attempt) : -errno;
    if (fcntl(attempt->fd, F_SETFL, O_NONBLOCK) < 0)
        attempt->error = -errno;
}

/* The backlog of a unix socket is full. Linux has no event for room in it, but wakes a blocking
 * connect. These queue up for one thread, which leaves the rest of the pool to other work. */
static int await_backlog(ConnectAttempt *attempt, uint64_t deadline) {
    static TaskLock thread;
    do {
        SCOPED(task_unlock) TaskLock *held = task_lock(&thread);
        if (task_time_left(deadline) == WAIT_NEVER)
            return -ETIMEDOUT;
        task_offload(connect_blocking, attempt);
    } while (attempt->error == -EAGAIN || attempt->error == -EINTR);
    return attempt->error;
}

static int await_handshake(Socket *socket, uint64_t timeout) {
    int error = 0;
    socklen_t size = sizeof error;
    if (!socket_await_writable(socket, timeout))
        return -ETIMEDOUT;
    return getsockopt(socket_fd(socket), SOL_SOCKET, SO_ERROR, &error, &size) < 0 ? -errno : -error;
}

int socket_connect(const struct sockaddr *address, socklen_t length, uint64_t timeout,
                   Socket **out) {
    ConnectAttempt attempt = {new_socket(address->sa_family), address, length};
    if (attempt.fd < 0)
        return -errno;
    Socket *socket = socket_open(attempt.fd);
    int error = socket ? try_connect(&attempt) : -ENOMEM;
    if (error == -EINPROGRESS || error == -EINTR)
        error = await_handshake(socket, timeout);
    else if (error == -EAGAIN && address->sa_family == AF_UNIX)
        error = await_backlog(&attempt, task_deadline(timeout));
    if (error)
        socket_close(socket);
    *out = error ? NULL : socket;
    return error;
}

int socket_connect_unix(const char *path, uint64_t timeout, Socket **out) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return -ENAMETOOLONG;
    memcpy(address.sun_path, path, strlen(path) + 1);
    return socket_connect((const struct sockaddr *)&address, sizeof address, timeout, out);
}
