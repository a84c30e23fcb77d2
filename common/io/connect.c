/* Makes connections, and takes them. */
#include "common/io/socket.h"
#include "common/system/log.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    BACKLOG = 1024,
    RETRY_MS = 2,
    ACCEPT_PAUSE_MS = 100
};

struct Listener {
    uv_poll_t poll;
    uv_timer_t pause;
    int fd, open_handles;
    bool starved;
    ListenerAccept *accept;
    void *data;
};

#ifdef __linux__
static int new_socket(int family) {
    return socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
}

static int accept_socket(int listener) {
    return accept4(listener, NULL, NULL, SOCK_CLOEXEC);
}
#else
static int close_on_exec(int fd) {
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

static int new_socket(int family) {
    return close_on_exec(socket(family, SOCK_STREAM, 0));
}

static int accept_socket(int listener) {
    return close_on_exec(accept(listener, NULL, NULL));
}
#endif

/* Peers are local, so a connection is made at once unless their backlog is full. */
static int await_connection(int fd, const struct sockaddr *address, socklen_t length,
                            uint64_t deadline) {
    while (connect(fd, address, length) < 0 && errno != EISCONN) {
        if (errno != EAGAIN && errno != EINPROGRESS && errno != EALREADY && errno != EINTR)
            return -errno;
        if (errno == EINPROGRESS && poll(&(struct pollfd){fd, POLLOUT, 0}, 1, 0) > 0)
            continue;
        if (task_time_left(deadline) == WAIT_NEVER)
            return -ETIMEDOUT;
        task_sleep(RETRY_MS);
    }
    return 0;
}

int socket_connect(const struct sockaddr *address, socklen_t length, uint64_t timeout,
                   Socket **out) {
    int fd = new_socket(address->sa_family);
    if (fd < 0)
        return -errno;
    Socket *socket = socket_open(fd);
    int error = socket ? await_connection(fd, address, length, task_deadline(timeout)) : -ENOMEM;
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

static void on_connection(uv_poll_t *poll, int status, int events);

static void resume_accepting(uv_timer_t *pause) {
    Listener *listener = pause->data;
    uv_poll_start(&listener->poll, UV_READABLE, on_connection);
}

static void on_connection(uv_poll_t *poll, int status, int events) {
    (void)status;
    (void)events;
    Listener *listener = poll->data;
    int fd = accept_socket(listener->fd);
    if (fd >= 0) {
        listener->starved = false;
        Socket *socket = socket_open(fd);
        if (socket)
            listener->accept(socket, listener->data);
        else
            log_say(LOG_ERROR, "dropped a connection: out of memory");
    } else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
        /* Clients wait in the backlog until a descriptor is free. */
        if (!listener->starved)
            log_say(LOG_ERROR, "cannot accept connections for now: %s", strerror(errno));
        listener->starved = true;
        uv_poll_stop(poll);
        uv_timer_start(&listener->pause, resume_accepting, ACCEPT_PAUSE_MS, 0);
    }
}

Listener *listener_open(int fd, ListenerAccept *accept, void *data) {
    Listener *listener = calloc(1, sizeof *listener);
    if (!listener || listen(fd, BACKLOG) < 0 || uv_poll_init(task_loop(), &listener->poll, fd)) {
        free(listener);
        close(fd);
        return NULL;
    }
    uv_timer_init(task_loop(), &listener->pause);
    listener->poll.data = listener->pause.data = listener;
    listener->fd = fd;
    listener->open_handles = 2;
    listener->accept = accept;
    listener->data = data;
    resume_accepting(&listener->pause);
    return listener;
}

static void on_handle_closed(uv_handle_t *handle) {
    Listener *listener = handle->data;
    if (--listener->open_handles == 0)
        free(listener);
}

void listener_close(Listener *listener) {
    if (!listener)
        return;
    uv_close((uv_handle_t *)&listener->poll, on_handle_closed);
    uv_close((uv_handle_t *)&listener->pause, on_handle_closed);
    close(listener->fd);
}
