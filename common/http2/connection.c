#include "common/http2/connection.h"

#include <stdlib.h>
#include <string.h>

enum {
    CONNECTION_WINDOW = HTTP2_STREAMS_MAX * NGHTTP2_INITIAL_WINDOW_SIZE,
    QUEUED_FRAMES_MAX = 4096,
    BATCH_SIZE = 64 * 1024,
    HEADER_OVERHEAD = 32
};

Http2Stream *http2_add_stream(Http2Connection *connection) {
    Http2Stream *stream = calloc(1, sizeof *stream);
    if (stream) {
        stream->connection = connection;
        /* Last, so that calls which arrive together are served in order. */
        Http2Stream **link = &connection->streams;
        while (*link)
            link = &(*link)->next;
        *link = stream;
    }
    return stream;
}

Http2Stream *http2_find_stream(const Http2Connection *connection, int32_t id) {
    Http2Stream *stream = connection->streams;
    while (stream && stream->id != id)
        stream = stream->next;
    return stream;
}

void http2_wake_tasks(Http2Stream *stream) {
    task_wake(stream->waiter);
    task_wake(stream->writer);
}

void http2_remove_stream(Http2Stream *stream) {
    Http2Stream **link = &stream->connection->streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    arena_deinit(&stream->arena);
    free(stream->input);
    free(stream);
}

static void mark_closed(Http2Stream *stream) {
    stream->closed = true;
    if (stream->accepted)
        http2_wake_tasks(stream);
    else
        http2_remove_stream(stream);
}

static int on_begin_headers(nghttp2_session *session, const nghttp2_frame *frame, void *data) {
    (void)session;
    if (frame->hd.type != NGHTTP2_HEADERS || frame->headers.cat != NGHTTP2_HCAT_REQUEST)
        return 0;
    Http2Stream *stream = http2_add_stream(data);
    if (!stream)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    stream->id = frame->hd.stream_id;
    return 0;
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_length, const uint8_t *value, size_t value_length, uint8_t flags,
                     void *data) {
    (void)session;
    (void)flags;
    const Http2Connection *connection = data;
    Http2Stream *stream = http2_find_stream(connection, frame->hd.stream_id);
    if (!stream)
        return 0;
    stream->header_size += name_length + value_length + HEADER_OVERHEAD;
    if (stream->header_size >
        (connection->accept ? HTTP2_REQUEST_HEADERS_MAX : HTTP2_REPLY_HEADERS_MAX))
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    Arena *arena = &stream->arena;
    pairs_add(arena, stream->has_head ? &stream->trailers : &stream->headers,
              arena_slice(arena, (const char *)name, name_length),
              arena_slice(arena, (const char *)value, value_length));
    return arena->failed ? NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE : 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *bytes,
                   size_t length, void *data) {
    (void)flags;
    /* Only each stream's own window holds the peer back, so one cannot stall the others. */
    if (nghttp2_session_consume_connection(session, length))
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    Http2Stream *stream = http2_find_stream(data, id);
    if (!stream || !length)
        return 0;
    size_t kept = stream->input_end - stream->input_start;
    if (stream->input_start)
        memmove(stream->input, stream->input + stream->input_start, kept);
    stream->input_start = 0;
    stream->input_end = kept;
    char *input = realloc(stream->input, kept + length);
    if (!input)
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    memcpy(input + kept, bytes, length);
    stream->input = input;
    stream->input_end += length;
    return 0;
}

static Http2Stream *stream_of_message(void *connection, const nghttp2_frame *frame) {
    bool of_message = frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA;
    return of_message ? http2_find_stream(connection, frame->hd.stream_id) : NULL;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *data) {
    (void)session;
    Http2Stream *stream = stream_of_message(data, frame);
    if (stream) {
        stream->has_head = true;
        stream->ended |= frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
        http2_wake_tasks(stream);
    }
    return 0;
}

static int on_frame_sent(nghttp2_session *session, const nghttp2_frame *frame, void *data) {
    (void)session;
    Http2Stream *stream = stream_of_message(data, frame);
    if (stream) {
        stream->finished |= frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
        http2_wake_tasks(stream);
    }
    return 0;
}

static int on_close(nghttp2_session *session, int32_t id, uint32_t error, void *data) {
    (void)session;
    (void)error;
    Http2Stream *stream = http2_find_stream(data, id);
    if (stream)
        mark_closed(stream);
    return 0;
}

static int on_frame_not_sent(nghttp2_session *session, const nghttp2_frame *frame, int error,
                             void *data) {
    (void)error;
    if (frame->hd.type != NGHTTP2_HEADERS)
        return 0;
    nghttp2_submit_rst_stream(session, 0, frame->hd.stream_id, NGHTTP2_INTERNAL_ERROR);
    return on_close(session, frame->hd.stream_id, 0, data);
}

static int new_session(Http2Connection *connection, nghttp2_session_callbacks *callbacks,
                       nghttp2_option *option) {
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
    nghttp2_session_callbacks_set_on_frame_not_send_callback(callbacks, on_frame_not_sent);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    nghttp2_option_set_no_auto_window_update(option, 1);
    nghttp2_option_set_no_closed_streams(option, 1);
    nghttp2_option_set_max_send_header_block_length(option, 2 * HTTP2_REPLY_HEADERS_MAX);
    nghttp2_session *session = NULL;
    int error = connection->accept
                    ? nghttp2_session_server_new2(&session, callbacks, connection, option)
                    : nghttp2_session_client_new2(&session, callbacks, connection, option);
    if (error)
        return error;
    connection->session = session;
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, HTTP2_STREAMS_MAX},
        {NGHTTP2_SETTINGS_ENABLE_PUSH, 0}};
    return nghttp2_submit_settings(session, 0, settings, COUNT(settings)) ||
           nghttp2_session_set_local_window_size(session, 0, 0, CONNECTION_WINDOW);
}

bool http2_init(Http2Connection *connection, Socket *socket, Http2Accept *accept, void *data) {
    *connection = (Http2Connection){.socket = socket, .accept = accept, .data = data};
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *option = NULL;
    bool ready = !nghttp2_session_callbacks_new(&callbacks) && !nghttp2_option_new(&option) &&
                 !new_session(connection, callbacks, option);
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_option_del(option);
    return ready;
}

void http2_deinit(Http2Connection *connection) {
    nghttp2_session_del(connection->session);
}

static void end(Http2Connection *connection) {
    connection->over = true;
    socket_abort(connection->socket);
    for (Http2Stream *stream = connection->streams, *next; stream; stream = next) {
        next = stream->next;
        mark_closed(stream);
    }
}

/* Only after all the input at hand, so that a request which it also cancels costs no task. */
static void accept_requests(Http2Connection *connection) {
    for (Http2Stream *stream = connection->streams, *next; stream; stream = next) {
        next = stream->next;
        if (stream->accepted || !stream->has_head)
            continue;
        stream->accepted = connection->accept(stream, connection->data);
        if (!stream->accepted) {
            nghttp2_submit_rst_stream(connection->session, 0, stream->id, NGHTTP2_REFUSED_STREAM);
            http2_remove_stream(stream);
        }
    }
}

/* Returns how much it wrote, or -1. */
static ssize_t send_batch(Http2Connection *connection) {
    SCOPED(arena_deinit) Arena arena = {0};
    Text batch = {.arena = &arena};
    ssize_t length = 0;
    const uint8_t *piece = NULL;
    while (batch.length < BATCH_SIZE &&
           (length = nghttp2_session_mem_send(connection->session, &piece)) > 0)
        text_add_bytes(&batch, (Bytes){(const char *)piece, (size_t)length});
    Bytes bytes = text_bytes(&batch);
    if (length < 0 || arena.failed ||
        (bytes.length && socket_write(connection->socket, &bytes, 1, WAIT_FOREVER) < 0))
        return -1;
    return (ssize_t)bytes.length;
}

void http2_flush(Http2Connection *connection) {
    /* A task that finds another one writing leaves its frames to that one. */
    if (connection->flushing)
        return;
    connection->flushing = true;
    ssize_t sent = 1;
    while (!connection->over && sent > 0)
        sent = send_batch(connection);
    connection->flushing = false;
    if (sent < 0 || !nghttp2_session_want_read(connection->session))
        end(connection);
}

static bool take_input(Http2Connection *connection) {
    Bytes input = socket_input(connection->socket);
    ssize_t taken =
        nghttp2_session_mem_recv(connection->session, (const uint8_t *)input.data, input.length);
    socket_consume(connection->socket, input.length);
    if (taken < 0)
        connection->problem = (int)taken;
    /* A peer that asks for answers and reads none would make the queue grow. */
    return taken >= 0 &&
           nghttp2_session_get_outbound_queue_size(connection->session) <= QUEUED_FRAMES_MAX;
}

void http2_run(Http2Connection *connection) {
    while (!connection->over && take_input(connection)) {
        accept_requests(connection);
        http2_flush(connection);
        if (socket_fill(connection->socket, WAIT_FOREVER) <= 0)
            break;
    }
    end(connection);
}
