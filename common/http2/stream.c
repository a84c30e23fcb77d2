#include "common/http2/stream.h"

#include <stdlib.h>
#include <string.h>

/* NULL without memory. */
static nghttp2_nv *header_list(Http2Stream *stream, const Pairs *headers) {
    nghttp2_nv *list = arena_alloc(&stream->arena, (headers->count + 1) * sizeof *list);
    for (size_t i = 0; list && i < headers->count; i++) {
        const Pair *pair = &headers->items[i];
        list[i] = (nghttp2_nv){(uint8_t *)pair->key, (uint8_t *)pair->value, strlen(pair->key),
                               strlen(pair->value), NGHTTP2_NV_FLAG_NONE};
    }
    return list;
}

static ssize_t supply_output(nghttp2_session *session, int32_t id, uint8_t *into, size_t size,
                             uint32_t *flags, nghttp2_data_source *source, void *data) {
    (void)source;
    const Http2Connection *connection = data;
    Http2Stream *stream = http2_find_stream(connection, id);
    if (!stream)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    size_t count = size < stream->output.length ? size : stream->output.length;
    if (count) {
        memcpy(into, stream->output.data, count);
        stream->output = (Bytes){stream->output.data + count, stream->output.length - count};
    }
    if (stream->output.length)
        return (ssize_t)count;
    if (!connection->accept) {
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    } else if (stream->ending) {
        *flags |= NGHTTP2_DATA_FLAG_EOF | NGHTTP2_DATA_FLAG_NO_END_STREAM;
        const nghttp2_nv *list = header_list(stream, stream->ending);
        if (!list || nghttp2_submit_trailer(session, id, list, stream->ending->count))
            return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    } else if (!count) {
        return NGHTTP2_ERR_DEFERRED;
    }
    return (ssize_t)count;
}

static const nghttp2_data_provider output_provider = {.read_callback = supply_output};

void http2_stream_wait(Http2Stream *stream) {
    Http2Stream *client = stream->client ? stream->client : stream;
    stream->waiter = client->waiter = task_current();
    task_wait(WAIT_FOREVER);
    stream->waiter = client->waiter = NULL;
}

void http2_stream_wake(Http2Stream *stream) {
    task_wake(stream->waiter);
}

static void wait_to_write(Http2Stream *stream) {
    stream->writer = task_current();
    task_wait(WAIT_FOREVER);
    stream->writer = NULL;
}

static bool is_cut(const Http2Stream *stream) {
    return stream->closed || (stream->client && stream->client->closed);
}

Http2Stream *http2_stream_open(Http2Connection *connection, const Pairs *headers, Bytes body,
                               Http2Stream *client) {
    Http2Stream *stream = connection->over ? NULL : http2_add_stream(connection);
    if (!stream)
        return NULL;
    stream->accepted = true;
    stream->client = client;
    stream->output = body;
    const nghttp2_nv *list = header_list(stream, headers);
    stream->id = list ? nghttp2_submit_request(connection->session, NULL, list, headers->count,
                                               &output_provider, NULL)
                      : -1;
    stream->closed = stream->id < 0;
    http2_flush(connection);
    return stream;
}

bool http2_stream_await_head(Http2Stream *stream) {
    while (!stream->has_head && !is_cut(stream))
        http2_stream_wait(stream);
    return stream->has_head;
}

ssize_t http2_stream_read(Http2Stream *stream, char *into, size_t size) {
    while (!stream->input && !stream->ended && !is_cut(stream))
        http2_stream_wait(stream);
    if (!stream->input)
        return stream->ended ? 0 : -1;
    size_t held = stream->input_end - stream->input_start;
    size_t count = size < held ? size : held;
    memcpy(into, stream->input + stream->input_start, count);
    stream->input_start += count;
    if (count == held) {
        free(stream->input);
        stream->input = NULL;
        stream->input_start = stream->input_end = 0;
    }
    if (!stream->closed && !stream->ended) {
        if (nghttp2_session_consume_stream(stream->connection->session, stream->id, count))
            return -1;
        if (nghttp2_session_want_write(stream->connection->session))
            http2_flush(stream->connection);
    }
    return (ssize_t)count;
}

bool http2_stream_read_exactly(Http2Stream *stream, char *into, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = http2_stream_read(stream, into + done, size - done);
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

void http2_stream_widen(Http2Stream *stream, int32_t size) {
    nghttp2_session_set_local_window_size(stream->connection->session, 0, stream->id, size);
}

static bool submit_head(Http2Stream *stream, const Pairs *headers,
                        const nghttp2_data_provider *body) {
    const nghttp2_nv *list = header_list(stream, headers);
    stream->answered = true;
    return list && !stream->closed &&
           !nghttp2_submit_response(stream->connection->session, stream->id, list, headers->count,
                                    body);
}

bool http2_stream_answer(Http2Stream *stream, const Pairs *headers) {
    if (!submit_head(stream, headers, &output_provider))
        return false;
    http2_flush(stream->connection);
    return true;
}

/* It also fails, harmlessly, for output that nghttp2 has not asked for yet. */
static bool resume_output(Http2Stream *stream) {
    return !stream->closed && nghttp2_session_resume_data(stream->connection->session,
                                                          stream->id) != NGHTTP2_ERR_NOMEM;
}

bool http2_stream_write(Http2Stream *stream, Bytes piece) {
    if (!resume_output(stream))
        return false;
    stream->output = piece;
    http2_flush(stream->connection);
    while (stream->output.length && !stream->closed)
        wait_to_write(stream);
    stream->output.length = 0;
    return !stream->closed;
}

bool http2_stream_finish(Http2Stream *stream, const Pairs *trailers) {
    if (stream->answered ? !resume_output(stream) : !submit_head(stream, trailers, NULL))
        return false;
    stream->ending = trailers;
    http2_flush(stream->connection);
    while (!stream->finished && !stream->closed)
        wait_to_write(stream);
    stream->ending = NULL;
    return stream->finished;
}

static void reset(Http2Stream *stream) {
    if (!stream->closed)
        nghttp2_submit_rst_stream(stream->connection->session, 0, stream->id,
                                  stream->finished && stream->connection->accept ? NGHTTP2_NO_ERROR
                                                                                 : NGHTTP2_CANCEL);
    stream->closed = true;
}

void http2_stream_cancel(Http2Stream *stream) {
    reset(stream);
    http2_wake_tasks(stream);
    http2_flush(stream->connection);
}

void http2_stream_close(Http2Stream *stream) {
    if (!stream)
        return;
    Http2Connection *connection = stream->connection;
    bool was_open = !stream->closed;
    reset(stream);
    http2_remove_stream(stream);
    if (was_open)
        http2_flush(connection);
}
