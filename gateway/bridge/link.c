#include "gateway/bridge/link.h"

#include "common/io/sync.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *data;
    size_t length, capacity;
} Queue;

typedef struct LinkStream {
    Link *link;
    Frame opening;
    Socket *socket; /* NULL until it is dialled */
    Queue queue;    /* from the peer, not yet written to the socket */
    size_t credit;  /* what may still be sent */
    size_t allowed; /* what the peer may still send */
    size_t taken;   /* written to the socket, and not yet credited */
    unsigned tasks;
    bool starved, delivering;
    bool read_ended, write_ended; /* of the socket */
    bool peer_ended, peer_closed;
    struct LinkStream *next;
} LinkStream;

struct Link {
    Socket *in, *out;
    LinkOwner owner;
    TaskLock sending;
    LinkStream *streams;
    size_t stream_count;
    uint32_t last_stream;
    unsigned references;
    bool cut;
};

Link *link_new(Socket *in, Socket *out, const LinkOwner *owner) {
    Link *link = in && out ? malloc(sizeof *link) : NULL;
    if (link) {
        *link = (Link){.in = in, .out = out, .owner = *owner, .references = 1};
        return link;
    }
    socket_close(in);
    socket_close(out);
    return NULL;
}

Link *link_ref(Link *link) {
    link->references++;
    return link;
}

void link_unref(Link *link) {
    if (--link->references)
        return;
    socket_close(link->in);
    socket_close(link->out);
    free(link);
}

void link_cut(Link *link) {
    link->cut = true;
    socket_abort(link->in);
    socket_abort(link->out);
}

void link_send(Link *link, const Frame *frame) {
    char header[FRAME_HEADER_SIZE];
    frame_encode_header(frame, header);
    Bytes parts[] = {{header, sizeof header}, frame->payload};
    SCOPED(task_unlock) TaskLock *held = task_lock(&link->sending);
    if (!link->cut && socket_write(link->out, parts, parts[1].length ? 2 : 1, WAIT_FOREVER) < 0)
        link_cut(link);
}

static void stream_send(LinkStream *stream, FrameType type, size_t value, Bytes payload) {
    link_send(stream->link, &(Frame){type, stream->opening.stream, (uint32_t)value, payload});
}

/* It starts with one task counted: its maker's. */
static LinkStream *stream_new(Link *link, const Frame *opening) {
    LinkStream *stream = link->stream_count < LINK_STREAMS_MAX ? malloc(sizeof *stream) : NULL;
    if (!stream)
        return NULL;
    *stream = (LinkStream){.link = link_ref(link),
                           .opening = *opening,
                           .credit = FRAME_WINDOW,
                           .allowed = FRAME_WINDOW,
                           .tasks = 1,
                           .next = link->streams};
    link->streams = stream;
    link->stream_count++;
    return stream;
}

static void stream_free(LinkStream *stream) {
    Link *link = stream->link;
    LinkStream **slot = &link->streams;
    while (*slot != stream)
        slot = &(*slot)->next;
    *slot = stream->next;
    link->stream_count--;
    socket_close(stream->socket);
    free(stream->queue.data);
    free(stream);
    link_unref(link);
}

/* The last task to leave a stream that is done in both directions frees it. */
static void stream_leave(LinkStream *stream) {
    bool done = (stream->read_ended || stream->peer_closed) && stream->write_ended;
    if (stream->tasks == 1 && done && !stream->peer_ended) {
        stream->peer_ended = true;
        stream_send(stream, FRAME_CLOSE, 0, (Bytes){0});
    }
    if (--stream->tasks == 0 && (done || stream->link->cut))
        stream_free(stream);
}

/* @body ends with stream_leave. */
static void stream_start(LinkStream *stream, TaskBody *body) {
    if (task_start(body, stream) == 0)
        stream->tasks++;
    else
        link_cut(stream->link);
}

static void pump(void *data);

static void start_pumping(void *data) {
    ((LinkStream *)data)->tasks++;
    pump(data);
}

/* From the socket to the peer, until it has to wait for input or for credit. */
static void pump(void *data) {
    LinkStream *stream = data;
    while (!stream->peer_closed && !stream->link->cut) {
        Bytes input = socket_input(stream->socket);
        if (input.length && !stream->credit) {
            stream->starved = true;
            break;
        }
        if (input.length) {
            size_t limit = stream->credit < FRAME_PAYLOAD_MAX ? stream->credit : FRAME_PAYLOAD_MAX;
            input.length = input.length < limit ? input.length : limit;
            stream->credit -= input.length;
            stream_send(stream, FRAME_DATA, 0, input);
            socket_consume(stream->socket, input.length);
            continue;
        }
        ssize_t count = socket_fill(stream->socket, WAIT_NEVER);
        if (count == -ETIMEDOUT) {
            socket_park(stream->socket, start_pumping, stream);
            break;
        }
        if (count <= 0) {
            stream_send(stream, FRAME_END, 0, (Bytes){0});
            stream->read_ended = true;
            break;
        }
    }
    stream_leave(stream);
}

/* From the queue to the socket. The link's reader never waits for one slow stream. */
static void deliver(void *data) {
    LinkStream *stream = data;
    while (stream->queue.length && !stream->write_ended) {
        Queue queue = stream->queue;
        stream->queue = (Queue){0};
        Bytes bytes = {queue.data, queue.length};
        stream->write_ended = socket_write(stream->socket, &bytes, 1, WAIT_FOREVER) < 0;
        free(queue.data);
        stream->taken += queue.length;
        if (stream->taken >= FRAME_WINDOW / 4 && !stream->write_ended) {
            stream->allowed += stream->taken;
            stream_send(stream, FRAME_CREDIT, stream->taken, (Bytes){0});
            stream->taken = 0;
        }
    }
    if (stream->peer_ended && !stream->write_ended) {
        socket_end(stream->socket);
        stream->write_ended = true;
    }
    stream->delivering = false;
    stream_leave(stream);
}

static void dial(void *data) {
    LinkStream *stream = data;
    const LinkOwner *owner = &stream->link->owner;
    stream->socket = owner->dial(&stream->opening, owner->data);
    if (!stream->socket) {
        stream->read_ended = stream->write_ended = stream->peer_ended = true;
        stream_send(stream, FRAME_CLOSE, 0, (Bytes){0});
    } else if (!stream->link->cut) {
        socket_park(stream->socket, start_pumping, stream);
        stream->delivering = true;
        deliver(stream);
        return;
    }
    stream_leave(stream);
}

void link_open(Link *link, FrameType type, uint32_t value, Socket *socket) {
    Frame opening = {.type = type, .stream = ++link->last_stream, .value = value};
    LinkStream *stream = stream_new(link, &opening);
    if (!stream) {
        socket_close(socket);
        return;
    }
    stream->socket = socket;
    link_send(link, &opening);
    pump(stream);
}

static bool queue_add(Queue *queue, Bytes bytes) {
    if (!bytes.length)
        return true;
    if (bytes.length > queue->capacity - queue->length) {
        size_t capacity = 2 * queue->length + bytes.length;
        char *data = realloc(queue->data, capacity);
        if (!data)
            return false;
        *queue = (Queue){data, queue->length, capacity};
    }
    memcpy(queue->data + queue->length, bytes.data, bytes.length);
    queue->length += bytes.length;
    return true;
}

static bool stream_take(LinkStream *stream, const Frame *frame) {
    if (frame->type == FRAME_CREDIT) {
        if (frame->value > FRAME_WINDOW - stream->credit)
            return false;
        stream->credit += frame->value;
        if (stream->starved) {
            stream->starved = false;
            stream_start(stream, pump);
        }
        return true;
    }
    if (frame->payload.length > stream->allowed)
        return false;
    stream->allowed -= frame->payload.length;
    if (!stream->write_ended && !queue_add(&stream->queue, frame->payload))
        return false;
    stream->peer_ended |= frame->type != FRAME_DATA;
    stream->peer_closed |= frame->type == FRAME_CLOSE;
    if (stream->socket && !stream->delivering) {
        stream->delivering = true;
        stream_start(stream, deliver);
    }
    return true;
}

static void take_opening(Link *link, const Frame *frame) {
    LinkStream *stream = stream_new(link, frame);
    if (!stream) {
        link_send(link, &(Frame){.type = FRAME_CLOSE, .stream = frame->stream});
        return;
    }
    stream_start(stream, dial);
    stream_leave(stream);
}

static bool take(Link *link, const Frame *frame) {
    if (frame->type == FRAME_PORTS || frame->type == FRAME_MIRRORED)
        return link->owner.notice(link, frame, link->owner.data);
    LinkStream *stream = link->streams;
    while (stream && stream->opening.stream != frame->stream)
        stream = stream->next;
    if (frame->type == FRAME_OPEN_API || frame->type == FRAME_OPEN_PORT) {
        bool valid = link->owner.dial && !stream;
        if (valid)
            take_opening(link, frame);
        return valid;
    }
    /* A frame for no stream has crossed that stream's end. */
    return !stream || stream_take(stream, frame);
}

static void drain_answers(void *data) {
    Link *link = data;
    while (socket_fill(link->out, WAIT_FOREVER) > 0)
        socket_consume(link->out, socket_input(link->out).length);
    link_cut(link);
    link_unref(link);
}

static void cut_streams(Link *link) {
    for (LinkStream *stream = link->streams, *next; stream; stream = next) {
        next = stream->next;
        if (!stream->tasks)
            stream_free(stream);
        else if (stream->socket)
            socket_abort(stream->socket);
    }
}

void link_run(Link *link) {
    if (task_start(drain_answers, link_ref(link)) < 0) {
        link_cut(link);
        link->references--;
    }
    while (!link->cut) {
        /* A peer that leaves these unread loses its link. */
        (void)socket_write(link->in, &(Bytes){".", 1}, 1, WAIT_NEVER);
        Frame frame;
        int size;
        while ((size = frame_decode(socket_input(link->in), &frame)) > 0 && take(link, &frame))
            socket_consume(link->in, (size_t)size);
        if (size != 0 || socket_fill(link->in, WAIT_FOREVER) <= 0)
            link_cut(link);
    }
    cut_streams(link);
}
