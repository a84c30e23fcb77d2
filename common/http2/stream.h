/* One request and its reply on an HTTP/2 connection. */
#pragma once

#include "common/http2/connection.h"

/* Sends a request, borrowing @body until http2_stream_close. Waiting on the new stream fails as
 * soon as
 * @client is closed. NULL if the connection is over. */
Http2Stream *http2_stream_open(Http2Connection *connection, const Pairs *headers, Bytes body,
                               Http2Stream *client);
bool http2_stream_await_head(Http2Stream *stream);
/* Waits for input. Returns the count, 0 at the end, or -1 if the stream was cut. */
ssize_t http2_stream_read(Http2Stream *stream, char *into, size_t size);
/* Whether all of @size bytes came. */
bool http2_stream_read_exactly(Http2Stream *stream, char *into, size_t size);

/* Lets the peer send @size bytes ahead, instead of 64 KiB. */
void http2_stream_widen(Http2Stream *stream, int32_t size);

/* These answer a request, and are false once the client is gone. */
bool http2_stream_answer(Http2Stream *stream, const Pairs *headers);
bool http2_stream_write(Http2Stream *stream, Bytes piece);
/* Without http2_stream_answer before it, @trailers are the whole reply. */
bool http2_stream_finish(Http2Stream *stream, const Pairs *trailers);

/* Waits until something happens on @stream, or for http2_stream_wake. */
void http2_stream_wait(Http2Stream *stream);
void http2_stream_wake(Http2Stream *stream);
/* From another task: cancels @stream, whose own task must still close it. */
void http2_stream_cancel(Http2Stream *stream);
/* Cancels it if it is still open, and frees it. Takes NULL. */
void http2_stream_close(Http2Stream *stream);
