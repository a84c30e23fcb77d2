#include "common/io/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/sendfile.h>
#endif

enum {
    SPARE_BLOCKS_MAX = 4,
    HANG_UP_CHECK_MS = 500
};

struct Socket {
    uv_poll_t poll;
    int fd;
    int events; /* what the loop watches for */
    bool readable, aborted;
    char *block; /* SOCKET_INPUT_MAX bytes, held only while there is input */
    size_t start, end;
    Task *reader, *writer;
    TaskSlot parked;
    Socket *tied;
    Socket *next_unwatched, **unwatched_link;
};

static struct {
    char *blocks[SPARE_BLOCKS_MAX];
    size_t block_count;
    /* Tied sockets with unread input. The loop would report them without end, so a timer checks
     * them for a hang-up instead. */
    Socket *unwatched;
    uv_timer_t hang_up_timer;
    int pipe[2]; /* for splice; always empty between calls */
    bool has_pipe;
} shared;

static bool take_block(Socket *socket) {
    if (!socket->block)
        socket->block =
            shared.block_count ? shared.blocks[--shared.block_count] : malloc(SOCKET_INPUT_MAX);
    return socket->block != NULL;
}

void socket_consume(Socket *socket, size_t count) {
    socket->start += count;
    if (socket->start < socket->end || !socket->block)
        return;
    if (shared.block_count < SPARE_BLOCKS_MAX)
        shared.blocks[shared.block_count++] = socket->block;
    else
        free(socket->block);
    socket->block = NULL;
    socket->start = socket->end = 0;
}

Bytes socket_input(const Socket *socket) {
    return socket->block ? (Bytes){socket->block + socket->start, socket->end - socket->start}
                         : (Bytes){"", 0};
}

static void free_socket(uv_handle_t *handle) {
    free(handle->data);
}

Socket *socket_open(int fd) {
    Socket *socket = calloc(1, sizeof *socket);
    if (!socket || uv_poll_init(task_loop(), &socket->poll, fd) < 0) {
        free(socket);
        close(fd);
        return NULL;
    }
    socket->poll.data = socket;
    socket->fd = fd;
    socket->readable = true;
    return socket;
}

void socket_close(Socket *socket) {
    if (!socket)
        return;
    socket_tie(socket, NULL);
    socket_consume(socket, socket->end - socket->start);
    socket->parked.body = NULL;
    uv_close((uv_handle_t *)&socket->poll, free_socket);
    close(socket->fd);
}

int socket_fd(const Socket *socket) {
    return socket->fd;
}

void socket_end(Socket *socket) {
    shutdown(socket->fd, SHUT_WR);
}

void socket_abort(Socket *socket) {
    socket->aborted = true;
    shutdown(socket->fd, SHUT_RDWR);
    /* The loop reports the end to a reader, but a full socket does not become writable. */
    task_wake(socket->writer);
}

bool socket_is_aborted(const Socket *socket) {
    return socket->aborted;
}

bool socket_hung_up(const Socket *socket) {
#ifdef __APPLE__
    /* On macOS, poll reports a half-close as a hang-up. Only a full close makes a write fail. */
    return write(socket->fd, "", 0) < 0 && errno != EAGAIN;
#else
    struct pollfd state = {.fd = socket->fd};
    return poll(&state, 1, 0) > 0;
#endif
}

static void leave_unwatched(Socket *socket) {
    if (!socket->unwatched_link)
        return;
    *socket->unwatched_link = socket->next_unwatched;
    if (socket->next_unwatched)
        socket->next_unwatched->unwatched_link = socket->unwatched_link;
    socket->unwatched_link = NULL;
}

static void check_hang_ups(uv_timer_t *timer) {
    for (Socket *socket = shared.unwatched; socket; socket = socket->next_unwatched)
        if (socket_hung_up(socket))
            socket_abort(socket->tied);
    if (!shared.unwatched)
        uv_timer_stop(timer);
}

static void watch_for_hang_up(Socket *socket) {
    if (socket_hung_up(socket)) {
        socket_abort(socket->tied);
        return;
    }
    if (socket->unwatched_link)
        return;
    socket->unwatched_link = &shared.unwatched;
    socket->next_unwatched = shared.unwatched;
    if (shared.unwatched)
        shared.unwatched->unwatched_link = &socket->next_unwatched;
    shared.unwatched = socket;
    uv_timer_t *timer = &shared.hang_up_timer;
    if (!timer->loop)
        uv_timer_init(task_loop(), timer);
    if (!uv_is_active((uv_handle_t *)timer))
        uv_timer_start(timer, check_hang_ups, HANG_UP_CHECK_MS, HANG_UP_CHECK_MS);
}

static void on_ready(uv_poll_t *poll, int status, int events);

static void watch(Socket *socket, int events) {
    if (events != socket->events && uv_poll_start(&socket->poll, events, on_ready) == 0)
        socket->events = events;
}

/* An event stays watched until it comes with nobody waiting for it. So a connection that
 * alternates between requests and replies costs no system call for watching. */
static void on_ready(uv_poll_t *poll, int status, int events) {
    Socket *socket = poll->data;
    int wanted = socket->events;
    if (status < 0) {
        /* libuv has stopped watching. The next read or write gives the error. */
        events = wanted;
        socket->events = 0;
    }
    if (events & UV_WRITABLE) {
        task_wake(socket->writer);
        if (!socket->writer)
            wanted &= ~UV_WRITABLE;
    }
    if (events & UV_READABLE) {
        socket->readable = true;
        if (socket->reader) {
            task_wake(socket->reader);
        } else if (socket->parked.body) {
            /* Without memory for the task, the loop reports the socket again until there is. */
            task_schedule(&socket->parked);
        } else {
            wanted &= ~UV_READABLE;
            if (socket->tied)
                watch_for_hang_up(socket);
        }
    }
    watch(socket, wanted);
}

void socket_tie(Socket *socket, Socket *other) {
    socket->tied = other;
    if (other)
        watch(socket, socket->events | UV_READABLE);
    else
        leave_unwatched(socket);
}

void socket_park(Socket *socket, TaskBody *body, void *data) {
    socket->parked.body = body;
    socket->parked.data = data;
    if (body)
        watch(socket, socket->events | UV_READABLE);
}

/* Each report from the loop allows one read, so a fast peer cannot starve the other sockets. */
static bool await_readable(Socket *socket, uint64_t deadline) {
    while (!socket->readable) {
        watch(socket, socket->events | UV_READABLE);
        uint64_t timeout = task_time_left(deadline);
        if (timeout == WAIT_NEVER)
            return false;
        socket->reader = task_current();
        task_wait(timeout);
        socket->reader = NULL;
    }
    socket->readable = false;
    return true;
}

ssize_t socket_fill(Socket *socket, uint64_t timeout) {
    if (socket->end - socket->start == SOCKET_INPUT_MAX)
        return -ENOBUFS;
    for (uint64_t deadline = task_deadline(timeout); !socket->aborted;) {
        if (!await_readable(socket, deadline))
            return -ETIMEDOUT;
        if (!take_block(socket))
            return -ENOMEM;
        if (socket->start) {
            socket->end -= socket->start;
            memmove(socket->block, socket->block + socket->start, socket->end);
            socket->start = 0;
        }
        ssize_t count =
            recv(socket->fd, socket->block + socket->end, SOCKET_INPUT_MAX - socket->end, 0);
        if (count > 0) {
            socket->end += (size_t)count;
            return count;
        }
        int error = count < 0 ? errno : 0;
        socket_consume(socket, 0);
        if (error != EAGAIN && error != EINTR)
            return -error;
    }
    return 0;
}

bool socket_await_writable(Socket *socket, uint64_t timeout) {
    watch(socket, socket->events | UV_WRITABLE);
    socket->writer = task_current();
    bool woken = task_wait(timeout);
    socket->writer = NULL;
    return woken;
}

/* Call it after a write that did not take everything; @written is what that write returned. */
static int await_room(Socket *socket, ssize_t written, uint64_t timeout) {
    if (written < 0 && errno != EAGAIN && errno != EINTR)
        return -errno;
    if (socket_await_writable(socket, timeout))
        return 0;
    /* Part of a message has gone, so nothing more may follow. */
    socket_abort(socket);
    return -ETIMEDOUT;
}

static void skip_sent(struct msghdr *message, size_t sent) {
    for (; message->msg_iovlen && sent >= message->msg_iov->iov_len; message->msg_iovlen--)
        sent -= message->msg_iov++->iov_len;
    if (!message->msg_iovlen)
        return;
    message->msg_iov->iov_base = (char *)message->msg_iov->iov_base + sent;
    message->msg_iov->iov_len -= sent;
}

int socket_write(Socket *socket, const Bytes *parts, size_t count, uint64_t timeout) {
    struct iovec vectors[SOCKET_PARTS_MAX];
    for (size_t i = 0; i < count; i++)
        vectors[i] = (struct iovec){(void *)parts[i].data, parts[i].length};
    /* sendmsg takes a shorter way through the kernel than writev. */
    struct msghdr message = {.msg_iov = vectors, .msg_iovlen = (unsigned char)count};
    while (!socket->aborted) {
        ssize_t written = sendmsg(socket->fd, &message, 0);
        skip_sent(&message, written > 0 ? (size_t)written : 0);
        if (!message.msg_iovlen)
            return 0;
        int error = await_room(socket, written, timeout);
        if (error)
            return error;
    }
    return -EPIPE;
}

/* As send, for at most @count bytes of @file. */
static ssize_t send_from_file(int fd, int file, off_t offset, size_t count) {
#ifdef __linux__
    return sendfile(fd, file, &offset, count);
#else
    char piece[16 * 1024];
    ssize_t length = pread(file, piece, count < sizeof piece ? count : sizeof piece, offset);
    return length > 0 ? send(fd, piece, (size_t)length, 0) : length;
#endif
}

int socket_write_file(Socket *socket, int file, off_t offset, size_t count, uint64_t timeout) {
    int error = 0;
    for (off_t end = offset + (off_t)count; !error && offset < end;) {
        ssize_t written = send_from_file(socket->fd, file, offset, (size_t)(end - offset));
        if (written > 0)
            offset += written;
        else
            error = written ? await_room(socket, written, timeout) : -EIO;
    }
    return error;
}

static ssize_t pass_input(Socket *from, Socket *to, ssize_t result) {
    Bytes input = socket_input(from);
    int error = input.length ? socket_write(to, &input, 1, WAIT_FOREVER) : 0;
    socket_consume(from, input.length);
    return error ? error : result;
}

#ifdef __linux__
/* What @to does not take at once moves to @from's input, so that one pipe serves all sockets. */
static ssize_t splice_through_pipe(Socket *from, Socket *to) {
    if (!await_readable(from, task_deadline(WAIT_NEVER)))
        return -ETIMEDOUT;
    if (!take_block(from))
        return -ENOMEM;
    ssize_t count =
        splice(from->fd, NULL, shared.pipe[1], NULL, SOCKET_INPUT_MAX, SPLICE_F_NONBLOCK);
    if (count <= 0)
        return count == 0 ? 0 : errno == EAGAIN ? -ETIMEDOUT : -errno;
    ssize_t moved = splice(shared.pipe[0], NULL, to->fd, NULL, (size_t)count, SPLICE_F_NONBLOCK);
    size_t left = (size_t)(count - (moved > 0 ? moved : 0));
    if (left && read(shared.pipe[0], from->block, left) != (ssize_t)left) {
        close(shared.pipe[0]);
        close(shared.pipe[1]);
        shared.has_pipe = false;
        return -EIO;
    }
    from->end = left;
    return count;
}
#endif

ssize_t socket_pass(Socket *from, Socket *to) {
    if (from->block)
        return pass_input(from, to, (ssize_t)socket_input(from).length);
#ifdef __linux__
    shared.has_pipe = shared.has_pipe || pipe2(shared.pipe, O_CLOEXEC | O_NONBLOCK) == 0;
    if (shared.has_pipe && !from->aborted)
        return pass_input(from, to, splice_through_pipe(from, to));
#endif
    return pass_input(from, to, socket_fill(from, WAIT_NEVER));
}
