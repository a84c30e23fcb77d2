/* Stream sockets (unix or TCP) for tasks. One task may read while another writes.
 * Errors are negative errno. An idle socket holds no buffer. */
#pragma once

#include "common/base/text.h"
#include "common/io/task.h"

enum {
    SOCKET_INPUT_MAX = 128 * 1024,
    SOCKET_PARTS_MAX = 8
};

typedef struct Socket Socket;

/* Takes over @fd, also on failure (NULL). */
Socket *socket_open(int fd);
/* No task may be waiting on it: socket_abort first. Takes NULL. */
void socket_close(Socket *socket);
int socket_fd(const Socket *socket);

/* Reads more input. Returns the count, 0 at the end, -ETIMEDOUT (also for WAIT_NEVER with nothing
 * there), or -ENOBUFS when SOCKET_INPUT_MAX bytes are unconsumed. */
ssize_t socket_fill(Socket *socket, uint64_t timeout);
/* The unconsumed input; valid until the next fill or consume. */
Bytes socket_input(const Socket *socket);
void socket_consume(Socket *socket, size_t count);
/* Writes all @parts, in one system call if they fit, waiting while the peer is slow. */
int socket_write(Socket *socket, const Bytes *parts, size_t count, uint64_t timeout);
/* The same for @count bytes of @file from @offset on. On Linux they do not enter the process. */
int socket_write_file(Socket *socket, int file, off_t offset, size_t count, uint64_t timeout);
/* False after @timeout. The calls above do this themselves. */
bool socket_await_writable(Socket *socket, uint64_t timeout);
/* Half-close: the peer reads an end, and may still write. */
void socket_end(Socket *socket);
/* Makes its reads end and its writes fail, now and later. */
void socket_abort(Socket *socket);
bool socket_is_aborted(const Socket *socket);
/* Whether the peer has closed both directions. */
bool socket_hung_up(const Socket *socket);
/* Aborts @other (NULL to undo) if @socket's peer goes away while nobody reads from it. */
void socket_tie(Socket *socket, Socket *other);

/* Starts @body as a task, once, when there is input or the peer has ended. NULL undoes it, as
 * closing does. */
void socket_park(Socket *socket, TaskBody *body, void *data);

/* Moves what @from has ready to @to without looking at it. Returns as socket_fill does. */
ssize_t socket_pass(Socket *from, Socket *to);
