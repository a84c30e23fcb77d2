#include "gateway/buildkit/channel.h"

#include <stdlib.h>
#include <string.h>

/* NULL without memory. */
static nghttp2_nv *header_list(Stream *stream, const Pairs *headers) {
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
    const Channel *channel = data;
    Stream *stream = channel_find_stream(channel, id);
    if (!stream)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    size_t count = size < stream->output.length ? size : stream->output.length;
    if (count) {
        memcpy(into, stream->output.data, count);
        stream->output = (Bytes){stream->output.data + count, stream->output.length - count};
    }
    if (stream->output.length)
        return (ssize_t)count;
    if (!channel->accept) {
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

void stream_wait(Stream *stream) {
    Stream *client = stream->client ? stream->client : stream;
    stream->waiter = client->waiter = task_current();
    task_wait(WAIT_FOREVER);
    stream->waiter = client->waiter = NULL;
}

void stream_wake(Stream *stream) {
    task_wake(stream->waiter);
}

static void wait_to_write(Stream *stream) {
    stream->writer = task_current();
    task_wait(WAIT_FOREVER);
    stream->writer = NULL;
}

static bool is_cut(const Stream *stream) {
    return stream->closed || (stream->client && stream->client->closed);
}

Stream *stream_open(Channel *channel, const Pairs *headers, Bytes body, Stream *client) {
    Stream *stream = channel->over ? NULL : channel_add_stream(channel);
    if (!stream)
        return NULL;
    stream->accepted = true;
    stream->client = client;
    stream->output = body;
    const nghttp2_nv *list = header_list(stream, headers);
    stream->id = list ? nghttp2_submit_request(channel->session, NULL, list, headers->count,
                                               &output_provider, NULL)
                      : -1;
    stream->closed = stream->id < 0;
    channel_flush(channel);
    return stream;
}

bool stream_await_head(Stream *stream) {
    while (!stream->has_head && !is_cut(stream))
        stream_wait(stream);
    return stream->has_head;
}

ssize_t stream_read(Stream *stream, char *into, size_t size) {
    while (!stream->input && !stream->ended && !is_cut(stream))
        stream_wait(stream);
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
        if (nghttp2_session_consume_stream(stream->channel->session, stream->id, count))
            return -1;
        if (nghttp2_session_want_write(stream->channel->session))
            channel_flush(stream->channel);
    }
    return (ssize_t)count;
}

bool stream_read_exactly(Stream *stream, char *into, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = stream_read(stream, into + done, size - done);
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

void stream_widen(Stream *stream, int32_t size) {
    nghttp2_session_set_local_window_size(stream->channel->session, 0, stream->id, size);
}

static bool submit_head(Stream *stream, const Pairs *headers, const nghttp2_data_provider *body) {
    const nghttp2_nv *list = header_list(stream, headers);
    stream->answered = true;
    return list && !stream->closed &&
           !nghttp2_submit_response(stream->channel->session, stream->id, list, headers->count,
                                    body);
}

bool stream_answer(Stream *stream, const Pairs *headers) {
    if (!submit_head(stream, headers, &output_provider))
        return false;
    channel_flush(stream->channel);
    return true;
}

/* It also fails, harmlessly, for output that nghttp2 has not asked for yet. */
static bool resume_output(Stream *stream) {
    return !stream->closed &&
           nghttp2_session_resume_data(stream->channel->session, stream->id) != NGHTTP2_ERR_NOMEM;
}

bool stream_write(Stream *stream, Bytes piece) {
    if (!resume_output(stream))
        return false;
    stream->output = piece;
    channel_flush(stream->channel);
    while (stream->output.length && !stream->closed)
        wait_to_write(stream);
    stream->output.length = 0;
    return !stream->closed;
}

bool stream_finish(Stream *stream, const Pairs *trailers) {
    if (stream->answered ? !resume_output(stream) : !submit_head(stream, trailers, NULL))
        return false;
    stream->ending = trailers;
    channel_flush(stream->channel);
    while (!stream->finished && !stream->closed)
        wait_to_write(stream);
    stream->ending = NULL;
    return stream->finished;
}

static void reset(Stream *stream) {
    if (!stream->closed)
        nghttp2_submit_rst_stream(stream->channel->session, 0, stream->id,
                                  stream->finished && stream->channel->accept ? NGHTTP2_NO_ERROR
                                                                              : NGHTTP2_CANCEL);
    stream->closed = true;
}

void stream_cancel(Stream *stream) {
    reset(stream);
    channel_tell(stream);
    channel_flush(stream->channel);
}

void stream_close(Stream *stream) {
    if (!stream)
        return;
    Channel *channel = stream->channel;
    bool was_open = !stream->closed;
    reset(stream);
    Stream **link = &channel->streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    arena_deinit(&stream->arena);
    free(stream->input);
    free(stream);
    if (was_open)
        channel_flush(channel);
}
