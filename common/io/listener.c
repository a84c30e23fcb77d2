#include "common/io/listener.h"

#include "common/system/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BACKLOG = 1024,
    ACCEPT_PAUSE_MS = 100
};

struct Listener {
    uv_poll_t poll;
    uv_timer_t pause;
    int fd, open_handles;
    bool starved; /* of descriptors; it has been logged */
    ListenerAccept *accept;
    void *data;
};

static int accept_socket(int listener) {
#ifdef __linux__
    return accept4(listener, NULL, NULL, SOCK_CLOEXEC);
#else
    int fd = accept(listener, NULL, NULL);
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
#endif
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
