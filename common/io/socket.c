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
    HANG_UP_CHECK_MS = 500,
    FILE_PIECE_SIZE = 16 * 1024
};

struct Socket {
    uv_pipe_t handle;
    int fd;
    bool armed, readable, aborted;
    char *block; /* SOCKET_INPUT_MAX bytes, held only while there is input */
    size_t start, end;
    Task *reader;
    TaskBody *parked;
    void *parked_data;
    Socket *tied;
    Socket *next_unwatched, **unwatched_link;
};

static struct {
    char *blocks[SPARE_BLOCKS_MAX];
    size_t block_count;
    /* Tied sockets that the loop cannot watch, because they stay readable. */
    Socket *unwatched;
    uv_timer_t hang_up_timer;
    int pipe[2]; /* for splice; always empty between calls */
    bool has_pipe;
} shared;

static uv_stream_t *stream_of(Socket *socket) {
    return (uv_stream_t *)&socket->handle;
}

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
    if (socket) {
        socket->fd = fd;
        socket->readable = true;
        uv_pipe_init(task_loop(), &socket->handle, 0);
        socket->handle.data = socket;
        if (uv_pipe_open(&socket->handle, fd) == 0)
            return socket;
        uv_close((uv_handle_t *)&socket->handle, free_socket);
    }
    close(fd);
    return NULL;
}

void socket_close(Socket *socket) {
    if (!socket)
        return;
    socket_tie(socket, NULL);
    socket_consume(socket, socket->end - socket->start);
    uv_close((uv_handle_t *)&socket->handle, free_socket);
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
}

bool socket_is_aborted(const Socket *socket) {
    return socket->aborted;
}

bool socket_hung_up(const Socket *socket) {
#ifdef __APPLE__
    /* poll reports a half-close as a hang-up there, but only a full close fails a write. */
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

/* Given no buffer, libuv only reports that there is something to read. Reading is then ours to
 * do, with splice or into a block that is taken at that moment. */
static void lend_nothing(uv_handle_t *handle, size_t size, uv_buf_t *buffer) {
    (void)handle;
    (void)size;
    *buffer = uv_buf_init(NULL, 0);
}

static void on_readable(uv_stream_t *stream, ssize_t status, const uv_buf_t *buffer) {
    (void)buffer;
    Socket *socket = stream->data;
    TaskBody *parked = socket->parked;
    socket->readable = true;
    socket->armed = status == UV_ENOBUFS;
    if (socket->reader) {
        task_wake(socket->reader);
    } else if (parked) {
        socket->parked = NULL;
        /* Without memory for a task, the loop reports it again until there is some. */
        if (task_start(parked, socket->parked_data) < 0)
            socket->parked = parked;
    } else {
        /* Only now, as a socket that stays armed between requests costs no system call. */
        uv_read_stop(stream);
        socket->armed = false;
        if (socket->tied)
            watch_for_hang_up(socket);
    }
}

static void arm(Socket *socket) {
    if (!socket->armed)
        socket->armed = uv_read_start(stream_of(socket), lend_nothing, on_readable) == 0;
}

void socket_tie(Socket *socket, Socket *other) {
    socket->tied = other;
    if (other)
        arm(socket);
    else
        leave_unwatched(socket);
}

void socket_park(Socket *socket, TaskBody *body, void *data) {
    socket->parked = body;
    socket->parked_data = data;
    if (body)
        arm(socket);
}

/* Each report allows one read, so a fast peer cannot starve the other sockets. */
static bool await_readable(Socket *socket, uint64_t deadline) {
    while (!socket->readable) {
        arm(socket);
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

typedef struct {
    uv_write_t request;
    Task *writer;
    int status;
    bool done;
} SlowWrite;

static void on_written(uv_write_t *request, int status) {
    SlowWrite *write = request->data;
    write->status = status;
    write->done = true;
    task_wake(write->writer);
}

static int write_slowly(Socket *socket, const uv_buf_t *buffers, unsigned count, uint64_t timeout) {
    SlowWrite write = {.request.data = &write, .writer = task_current()};
    int error = uv_write(&write.request, stream_of(socket), buffers, count, on_written);
    while (!error && !write.done) {
        size_t queued = uv_stream_get_write_queue_size(stream_of(socket));
        if (!task_wait(timeout) && queued == uv_stream_get_write_queue_size(stream_of(socket)))
            error = -ETIMEDOUT;
    }
    if (error == -ETIMEDOUT) {
        /* libuv holds the buffers until the write fails. */
        socket_abort(socket);
        while (!write.done)
            task_wait(WAIT_FOREVER);
    }
    return error ? error : write.status;
}

int socket_write(Socket *socket, const Bytes *parts, size_t count, uint64_t timeout) {
    struct iovec vectors[SOCKET_PARTS_MAX];
    for (size_t i = 0; i < count; i++)
        vectors[i] = (struct iovec){(void *)parts[i].data, parts[i].length};
    /* A shorter way through the kernel than writev. */
    struct msghdr message = {.msg_iov = vectors, .msg_iovlen = (unsigned char)count};
    ssize_t written = socket->aborted ? 0 : sendmsg(socket->fd, &message, 0);
    if (socket->aborted || (written < 0 && errno != EAGAIN && errno != EINTR))
        return socket->aborted ? -EPIPE : -errno;
    uv_buf_t rest[SOCKET_PARTS_MAX];
    unsigned rest_count = 0;
    size_t skip = written > 0 ? (size_t)written : 0;
    for (size_t i = 0; i < count; i++) {
        size_t sent = skip < parts[i].length ? skip : parts[i].length;
        skip -= sent;
        if (sent < parts[i].length)
            rest[rest_count++] =
                (uv_buf_t){.base = (char *)parts[i].data + sent, .len = parts[i].length - sent};
    }
    return rest_count ? write_slowly(socket, rest, rest_count, timeout) : 0;
}

int socket_write_file(Socket *socket, int file, off_t offset, size_t count, uint64_t timeout) {
    for (off_t end = offset + (off_t)count; offset < end;) {
#ifdef __linux__
        if (sendfile(socket->fd, file, &offset, (size_t)(end - offset)) > 0)
            continue;
#endif
        /* libuv waits for room only as part of a write. */
        char piece[FILE_PIECE_SIZE];
        ssize_t length = pread(
            file, piece,
            (size_t)(end - offset) < sizeof piece ? (size_t)(end - offset) : sizeof piece, offset);
        int error =
            length > 0 ? socket_write(socket, &(Bytes){piece, (size_t)length}, 1, timeout) : -EIO;
        if (error)
            return error;
        offset += length;
    }
    return 0;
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
