/* common/http2: one end of an HTTP/2 connection, on nghttp2. It uses common/io, and everything here
 * runs in a task.
 *
 * The connection owns a stream until it is accepted; then the task that serves it does. A peer may
 * send one window ahead of what has been read, and writes wait for the peer's window, so a stalled
 * side makes nothing grow. */
#pragma once

#include "common/base/lists.h"
#include "common/io/socket.h"

#include <nghttp2/nghttp2.h>

enum {
    HTTP2_STREAMS_MAX = 250, /* as Docker allows */
    HTTP2_REQUEST_HEADERS_MAX = 16 * 1024,
    HTTP2_REPLY_HEADERS_MAX = 256 * 1024 /* an error's details come as a header */
};

typedef struct Http2Connection Http2Connection;

typedef struct Http2Stream {
    Http2Connection *connection;
    int32_t id;
    Arena arena; /* holds what follows; its user may add to it */
    Pairs headers, trailers;
    size_t header_size;
    bool accepted, has_head;
    bool ended;    /* the peer has sent all */
    bool answered; /* our head is on its way */
    bool finished; /* we have sent all */
    bool closed;   /* by either side, or with the connection */
    char *input;
    size_t input_start, input_end;
    Bytes output;
    const Pairs *ending;        /* trailers to send after the output */
    struct Http2Stream *client; /* in a proxy, the request that this one forwards */
    Task *waiter, *writer;      /* one task may read while another is in http2_stream_write */
    struct Http2Stream *next;
} Http2Stream;

/* Gets each request once its head is in. It may not wait. If it returns true, it owns @stream and
 * must see to http2_stream_close; else the request is refused. */
typedef bool Http2Accept(Http2Stream *stream, void *data);

struct Http2Connection {
    Socket *socket;
    nghttp2_session *session;
    Http2Accept *accept; /* NULL on the side that makes requests */
    void *data;
    Http2Stream *streams;
    bool flushing, over;
    int problem; /* nghttp2's error, if it ended the connection */
};

/* Borrows @socket. False without memory; a zeroed or failed Http2Connection may be given to deinit.
 */
bool http2_init(Http2Connection *connection, Socket *socket, Http2Accept *accept, void *data);
/* No task may still use one of its streams. */
void http2_deinit(Http2Connection *connection);
/* Reads until the connection ends, then closes every stream and aborts the socket. */
void http2_run(Http2Connection *connection);

/* For stream.c */
Http2Stream *http2_add_stream(Http2Connection *connection);
Http2Stream *http2_find_stream(const Http2Connection *connection, int32_t id);
/* Sends what nghttp2 has queued. */
void http2_flush(Http2Connection *connection);
/* Wakes the tasks that wait on @stream. */
void http2_wake_tasks(Http2Stream *stream);
void http2_remove_stream(Http2Stream *stream);
