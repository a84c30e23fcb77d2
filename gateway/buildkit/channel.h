/* One end of an HTTP/2 connection, on nghttp2, and its streams. Everything here runs in a task.
 *
 * A stream's peer may send one window ahead of what stream_read has taken, and stream_write waits
 * for the peer's window, so a stalled side makes nothing grow. */
#pragma once

#include "common/base/lists.h"
#include "common/io/socket.h"

#include <nghttp2/nghttp2.h>

enum {
    CHANNEL_STREAMS_MAX = 250, /* as Docker allows */
    REQUEST_HEADERS_MAX = 16 * 1024,
    REPLY_HEADERS_MAX = 256 * 1024 /* an error's details come as a header */
};

typedef struct Channel Channel;

typedef struct Stream {
    Channel *channel;
    int32_t id;
    Arena arena; /* holds what follows; its user may add to it */
    Pairs headers, trailers;
    size_t header_size;
    bool accepted, has_head;
    bool ended;    /* the peer has sent all */
    bool answered; /* our head is on its way */
    bool finished; /* we have sent all */
    bool closed;   /* by either side, or with the channel */
    char *input;
    size_t input_start, input_end;
    Bytes output;
    const Pairs *ending;   /* trailers to send after the output */
    struct Stream *client; /* the stream for whose sake this one was opened */
    Task *waiter, *writer; /* one task may read while another is in stream_write */
    bool news_for_waiter, news_for_writer;
    struct Stream *next;
} Stream;

/* Gets each request once its head is in, and must see to stream_close. It may not wait. */
typedef void ChannelAccept(Stream *stream, void *data);

struct Channel {
    Socket *socket;
    nghttp2_session *session;
    ChannelAccept *accept; /* NULL on the side that makes requests */
    void *data;
    Stream *streams;
    bool flushing, has_news, over;
    int problem; /* nghttp2's error, if it ended the channel */
};

/* Borrows @socket. False without memory; a zeroed or failed Channel may be given to deinit. */
bool channel_init(Channel *channel, Socket *socket, ChannelAccept *accept, void *data);
/* No task may still use one of its streams. */
void channel_deinit(Channel *channel);
/* Reads until the connection ends, then closes every stream and aborts the socket. */
void channel_run(Channel *channel);

/* For stream.c */
Stream *channel_add_stream(Channel *channel);
Stream *channel_find_stream(const Channel *channel, int32_t id);
/* Sends what nghttp2 has queued, and wakes the tasks whose streams have news. */
void channel_flush(Channel *channel);
void channel_tell(Stream *stream);

/* Sends a request, borrowing @body until stream_close. Waiting on the new stream fails as soon as
 * @client is closed. NULL if the channel is over. */
Stream *stream_open(Channel *channel, const Pairs *headers, Bytes body, Stream *client);
bool stream_await_head(Stream *stream);
/* Waits for input. Returns the count, 0 at the end, or -1 if the stream was cut. */
ssize_t stream_read(Stream *stream, char *into, size_t size);
/* Whether all of @size bytes came. */
bool stream_read_exactly(Stream *stream, char *into, size_t size);

/* Lets the peer send @size bytes ahead, instead of 64 KiB. */
void stream_widen(Stream *stream, int32_t size);

/* These answer a request, and are false once the client is gone. */
bool stream_answer(Stream *stream, const Pairs *headers);
bool stream_write(Stream *stream, Bytes piece);
/* Without stream_answer before it, @trailers are the whole reply. */
bool stream_finish(Stream *stream, const Pairs *trailers);

/* Waits for news of @stream, or for stream_wake. */
void stream_wait(Stream *stream);
void stream_wake(Stream *stream);
/* From another task: cancels @stream, whose own task must still close it. */
void stream_cancel(Stream *stream);
/* Cancels it if it is still open, and frees it. Takes NULL. */
void stream_close(Stream *stream);
