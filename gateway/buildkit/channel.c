/* nghttp2's callbacks may not call back into it, and a woken task runs at once. So they only mark
 * a stream as having news, which channel_flush hands out afterwards. */
#include "gateway/buildkit/channel.h"

#include <stdlib.h>
#include <string.h>

enum {
    CONNECTION_WINDOW = CHANNEL_STREAMS_MAX * NGHTTP2_INITIAL_WINDOW_SIZE,
    QUEUED_FRAMES_MAX = 4096,
    BATCH_SIZE = 64 * 1024,
    HEADER_OVERHEAD = 32
};

Stream *channel_add_stream(Channel *channel) {
    Stream *stream = calloc(1, sizeof *stream);
    if (stream) {
        stream->channel = channel;
        /* Last, so that calls which arrive together are served in order. */
        Stream **link = &channel->streams;
        while (*link)
            link = &(*link)->next;
        *link = stream;
    }
    return stream;
}

Stream *channel_find_stream(const Channel *channel, int32_t id) {
    Stream *stream = channel->streams;
    while (stream && stream->id != id)
        stream = stream->next;
    return stream;
}

void channel_tell(Stream *stream) {
    stream->news_for_waiter = stream->news_for_writer = stream->channel->has_news = true;
}

static int on_begin_headers(nghttp2_session *session, const nghttp2_frame *frame, void *data) {
    (void)session;
    if (frame->hd.type != NGHTTP2_HEADERS || frame->headers.cat != NGHTTP2_HCAT_REQUEST)
        return 0;
    Stream *stream = channel_add_stream(data);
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
    const Channel *channel = data;
    Stream *stream = channel_find_stream(channel, frame->hd.stream_id);
    if (!stream)
        return 0;
    stream->header_size += name_length + value_length + HEADER_OVERHEAD;
    if (stream->header_size > (channel->accept ? REQUEST_HEADERS_MAX : REPLY_HEADERS_MAX))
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
    Stream *stream = channel_find_stream(data, id);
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

static Stream *stream_of_message(void *channel, const nghttp2_frame *frame) {
    bool of_message = frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA;
    return of_message ? channel_find_stream(channel, frame->hd.stream_id) : NULL;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *data) {
    (void)session;
    Stream *stream = stream_of_message(data, frame);
    if (stream) {
        stream->has_head = true;
        stream->ended |= frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
        channel_tell(stream);
    }
    return 0;
}

static int on_frame_sent(nghttp2_session *session, const nghttp2_frame *frame, void *data) {
    (void)session;
    Stream *stream = stream_of_message(data, frame);
    if (stream) {
        stream->finished |= frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
        channel_tell(stream);
    }
    return 0;
}

static int on_close(nghttp2_session *session, int32_t id, uint32_t error, void *data) {
    (void)session;
    (void)error;
    Stream *stream = channel_find_stream(data, id);
    if (stream) {
        stream->closed = true;
        channel_tell(stream);
    }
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

static int new_session(Channel *channel, nghttp2_session_callbacks *callbacks,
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
    nghttp2_option_set_max_send_header_block_length(option, 2 * REPLY_HEADERS_MAX);
    nghttp2_session *session = NULL;
    int error = channel->accept ? nghttp2_session_server_new2(&session, callbacks, channel, option)
                                : nghttp2_session_client_new2(&session, callbacks, channel, option);
    if (error)
        return error;
    channel->session = session;
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, CHANNEL_STREAMS_MAX},
        {NGHTTP2_SETTINGS_ENABLE_PUSH, 0}};
    return nghttp2_submit_settings(session, 0, settings, COUNT(settings)) ||
           nghttp2_session_set_local_window_size(session, 0, 0, CONNECTION_WINDOW);
}

bool channel_init(Channel *channel, Socket *socket, ChannelAccept *accept, void *data) {
    *channel = (Channel){.socket = socket, .accept = accept, .data = data};
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *option = NULL;
    bool ready = !nghttp2_session_callbacks_new(&callbacks) && !nghttp2_option_new(&option) &&
                 !new_session(channel, callbacks, option);
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_option_del(option);
    return ready;
}

void channel_deinit(Channel *channel) {
    nghttp2_session_del(channel->session);
}

static void end(Channel *channel) {
    channel->over = true;
    socket_abort(channel->socket);
    for (Stream *stream = channel->streams; stream; stream = stream->next) {
        stream->closed = true;
        channel_tell(stream);
    }
}

/* The list may change while a woken task runs, so each search starts again. */
static void hand_out_news(Channel *channel) {
    while (channel->has_news) {
        Stream *stream = channel->streams;
        while (stream && !stream->news_for_waiter)
            stream = stream->next;
        if (!stream) {
            channel->has_news = false;
            break;
        }
        if (stream->news_for_writer) {
            stream->news_for_writer = false;
            task_wake(stream->writer);
            continue;
        }
        stream->news_for_waiter = false;
        if (stream->accepted) {
            stream_wake(stream);
        } else if (stream->closed) {
            stream_close(stream);
        } else if (stream->has_head) {
            stream->accepted = true;
            channel->accept(stream, channel->data);
        }
    }
}

/* Returns how much it wrote, or -1. */
static ssize_t send_batch(Channel *channel) {
    SCOPED(arena_deinit) Arena arena = {0};
    Text batch = {.arena = &arena};
    ssize_t length = 0;
    const uint8_t *piece = NULL;
    while (batch.length < BATCH_SIZE &&
           (length = nghttp2_session_mem_send(channel->session, &piece)) > 0)
        text_add_bytes(&batch, (Bytes){(const char *)piece, (size_t)length});
    Bytes bytes = text_bytes(&batch);
    if (length < 0 || arena.failed ||
        (bytes.length && socket_write(channel->socket, &bytes, 1, WAIT_FOREVER) < 0))
        return -1;
    return (ssize_t)bytes.length;
}

void channel_flush(Channel *channel) {
    /* A task that finds another one writing leaves its frames to it. */
    if (!channel->flushing) {
        channel->flushing = true;
        ssize_t sent = 1;
        while (!channel->over && sent > 0)
            sent = send_batch(channel);
        channel->flushing = false;
        if (sent < 0 || !nghttp2_session_want_read(channel->session))
            end(channel);
    }
    hand_out_news(channel);
}

static bool take_input(Channel *channel) {
    Bytes input = socket_input(channel->socket);
    ssize_t taken =
        nghttp2_session_mem_recv(channel->session, (const uint8_t *)input.data, input.length);
    socket_consume(channel->socket, input.length);
    if (taken < 0)
        channel->problem = (int)taken;
    /* A peer that asks for answers and reads none would make the queue grow. */
    return taken >= 0 &&
           nghttp2_session_get_outbound_queue_size(channel->session) <= QUEUED_FRAMES_MAX;
}

void channel_run(Channel *channel) {
    while (!channel->over && take_input(channel)) {
        channel_flush(channel);
        if (socket_fill(channel->socket, WAIT_FOREVER) <= 0)
            break;
    }
    end(channel);
    hand_out_news(channel);
}
