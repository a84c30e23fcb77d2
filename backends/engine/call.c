#include "backends/engine/call.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

static Bytes encode(Arena *arena, const EngineRequest *request) {
    Text body = {.arena = arena}, out = {.arena = arena};
    if (request->json)
        json_write(&body, request->json);
    text_add(&out, request->method);
    text_add(&out, " ");
    text_add(&out, request->target);
    text_add(&out, " HTTP/1.1\r\nHost: engine\r\n");
    for (size_t i = 0; request->headers && i < request->headers->count; i++) {
        const Pair *header = &request->headers->items[i];
        if (!request->json || !text_equals_folded(header->key, "Content-Type"))
            http_add_header(&out, header->key, header->value);
    }
    if (request->upgrade) {
        http_add_header(&out, "Connection", "Upgrade");
        http_add_header(&out, "Upgrade", request->upgrade);
    }
    if (request->last)
        http_add_header(&out, "Connection", "close");
    if (request->json)
        http_add_header(&out, "Content-Type", "application/json");
    if (request->json || request->upload || text_among(request->method, "POST PUT"))
        http_add_framing(&out, request->json ? (int64_t)body.length : request->upload);
    text_add(&out, "\r\n");
    text_add_bytes(&out, text_bytes(&body));
    return text_bytes(&out);
}

static int connect_and_send(Call *call, Bytes request, bool fresh, bool *reused) {
    Socket *client = call->client;
    socket_close(call_detach(call));
    int error = engine_connect(call->engine, fresh, &call->reader.socket, reused);
    call_serve_client(call, client);
    return error ? error : socket_write(call->reader.socket, &request, 1, call->timeout);
}

int call_open(Call *call, Engine *engine, Arena *arena, const EngineRequest *request) {
    bool is_head = text_equals(request->method, "HEAD");
    *call = (Call){.engine = engine,
                   .reader.parser.side = is_head ? HTTP_REPLIES_TO_HEAD : HTTP_REPLIES,
                   .timeout = request->patient ? WAIT_FOREVER : engine->setup.timeout,
                   .upgrading = request->upgrade != NULL,
                   .chunked = !request->json && request->upload == HTTP_CHUNKED,
                   .upload_left = request->json || request->upload < 0 ? 0 : request->upload};
    Bytes bytes = encode(arena, request);
    if (arena->failed)
        return -ENOMEM;
    if (strpbrk(request->target, " \r\n"))
        return -EINVAL;
    bool reused = false;
    int error = connect_and_send(call, bytes, false, &reused);
    /* The engine closed the connection before it had the whole request, so it cannot have acted. */
    if (error == -EPIPE && reused)
        error = connect_and_send(call, bytes, true, &reused);
    if (reused && !request->upload && (is_head || text_equals(request->method, "GET")))
        call->repeatable = bytes;
    return error;
}

static bool has_room(const Call *call, size_t length) {
    return call->chunked || length <= (uint64_t)call->upload_left;
}

static int note_written(Call *call, size_t length, int error) {
    if (!call->chunked)
        call->upload_left -= (int64_t)length;
    call->upload_cut |= error != 0;
    return error;
}

int call_write(Call *call, Bytes piece) {
    HttpOutput output = {.piece = piece, .chunked = call->chunked};
    return has_room(call, piece.length)
               ? note_written(call, piece.length,
                              http_write(call->reader.socket, &output, call->timeout))
               : -EMSGSIZE;
}

int call_write_file(Call *call, const FilePiece *piece) {
    return has_room(call, piece->length)
               ? note_written(
                     call, piece->length,
                     http_write_file(call->reader.socket, piece, call->chunked, call->timeout))
               : -EMSGSIZE;
}

static void end_upload(Call *call) {
    Socket *socket = call->reader.socket;
    if (call->chunked && !call->upload_cut)
        call->upload_cut =
            http_write(socket, &(HttpOutput){.chunked = true, .last = true}, call->timeout) != 0;
    call->upload_cut |= call->upload_left > 0;
    call->chunked = false;
    if (call->upload_cut)
        socket_end(socket);
}

int call_read_head(Call *call, Arena *arena, Reply *reply) {
    end_upload(call);
    HttpHead head;
    int result = 0;
    do
        result = http_read_head(&call->reader, arena, &head, call->timeout);
    while (result > 0 && head.status < 200 && head.status != 101);
    if (result == 0 && call->repeatable.length && !socket_is_aborted(call->reader.socket)) {
        bool reused = false;
        result = connect_and_send(call, call->repeatable, true, &reused);
        call->repeatable = (Bytes){0};
        return result ? result : call_read_head(call, arena, reply);
    }
    if (result <= 0)
        return result ? result : -ECONNRESET;
    if (head.status == 101 && !call->upgrading)
        return -EPROTO;
    *reply = (Reply){.status = head.status,
                     .header_lines = head.header_lines,
                     .length = head.length,
                     .body = {"", 0}};
    call->reusable = !call->upload_cut && head.status != 101;
    return 0;
}

int call_read_rest(Call *call, Arena *arena, Reply *reply) {
    Text body = {.arena = arena};
    int error = http_read_whole(&call->reader, &body, REPLY_MAX, call->timeout);
    reply->body = text_bytes(&body);
    return error;
}

Socket *call_detach(Call *call) {
    Socket *socket = call->reader.socket;
    call_serve_client(call, NULL);
    if (socket)
        http_release(&call->reader);
    call->reader.socket = NULL;
    return socket;
}

void call_close(Call *call) {
    const HttpParser *parser = &call->reader.parser;
    Socket *socket = call_detach(call);
    if (socket && call->reusable && parser->state == HTTP_COMPLETE && parser->keep_alive &&
        !socket_is_aborted(socket))
        engine_recycle(call->engine, socket);
    else
        socket_close(socket);
}

void call_serve_client(Call *call, Socket *client) {
    if (call->client)
        socket_tie(call->client, NULL);
    call->client = client;
    if (client)
        socket_tie(client, call->reader.socket);
}

const char *reply_header(Arena *arena, const Reply *reply, const char *name) {
    const char *text = arena_slice(arena, reply->header_lines.data, reply->header_lines.length);
    Strings lines = strings_split(arena, text, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (strncasecmp(line, name, strlen(name)) == 0 &&
            (line = text_after(line + strlen(name), ": ")))
            return arena_slice(arena, line, strcspn(line, "\r"));
    }
    return NULL;
}

int engine_call(Engine *engine, Arena *arena, const EngineRequest *request, Reply *reply) {
    SCOPED(call_close) Call call;
    int error = call_open(&call, engine, arena, request);
    if (!error)
        error = call_read_head(&call, arena, reply);
    return error ? error : call_read_rest(&call, arena, reply);
}

const char *engine_target(const Engine *engine, Arena *arena, const char *path) {
    return arena_format(arena, "/v%s%s",
                        engine_version_for(&engine->traits, arena, text_starts(path, "/libpod/")),
                        path);
}

int engine_ask(Engine *engine, Arena *arena, const char *method, const char *path, const Json *body,
               Json **answer) {
    Reply reply;
    EngineRequest request = {
        .method = method, .target = engine_target(engine, arena, path), .json = body};
    int error = engine_call(engine, arena, &request, &reply);
    if (answer)
        *answer = error || !reply.body.length ? NULL : json_parse_reply(arena, reply.body);
    if (error || arena->failed)
        return error ? error : -ENOMEM;
    /* Callers would take a missing answer for "not running", "no labels" or an empty list. */
    bool garbled = answer && !*answer && reply.status == 200 && text_equals(method, "GET");
    return garbled ? -EBADMSG : reply.status;
}

int engine_post(Engine *engine, Arena *arena, const char *path, Reply *reply) {
    EngineRequest request = {
        .method = "POST", .target = engine_target(engine, arena, path), .patient = true};
    Reply unused;
    reply = reply ? reply : &unused;
    int error = engine_call(engine, arena, &request, reply);
    return error ? error : reply->status;
}

const char *engine_complaint(Arena *arena, int status, const Json *answer) {
    switch (status) {
    case -ETIMEDOUT:
        return "it did not answer in time (see --backend-timeout)";
    case -ECONNRESET:
    case -EPIPE:
        return "it closed the connection";
    case -EPROTO:
        return "its answer is not valid HTTP";
    case -EBADMSG:
        return "its answer is not the JSON that was expected";
    case -EMSGSIZE:
        return "its answer is too large";
    default:
        if (status < 0)
            return strerror(-status);
        return json_text_or(json_get(answer, "message"),
                            arena_format(arena, "it answered with status %d", status));
    }
}
