/* Reads the client's body, and forwards the request. */
#include "gateway/exchange/connection.h"

#include <errno.h>

bool exchange_client_failed(Exchange *exchange, const char *part, int error) {
    Judge *judge = &exchange->context.judge;
    const HttpParser *parser = &exchange->connection->reader.parser;
    exchange->connection->keep_alive = false;
    switch (error) {
    case -EPROTO:
        return judge_fail(judge, 400, "the request's %s is not valid HTTP: %s", part,
                          parser->problem);
    case -EMSGSIZE:
        return judge_fail(judge, 431, "the request's headers are more than %d KiB or %d lines",
                          HTTP_HEAD_MAX / 1024, HTTP_HEADERS_MAX);
    case -EFBIG:
        return judge_fail(judge, 413, "the request's body is larger than %d KiB", BODY_MAX / 1024);
    case -ETIMEDOUT:
        return judge_fail(judge, 408, "the request's %s did not arrive within %d seconds", part,
                          CLIENT_TIMEOUT_MS / 1000);
    case -EBUSY:
        return judge_fail(judge, 503, "%d requests are still arriving; finish those first",
                          PARTIAL_REQUESTS_MAX);
    case -ENOMEM:
        return judge_out_of_memory(judge);
    default:
        return judge_fail(judge, 400, "the request ended in the middle of its %s", part);
    }
}

static int read_piece(Exchange *exchange, Bytes *piece, uint64_t timeout) {
    HttpReader *reader = &exchange->connection->reader;
    if (exchange->expects_continue && reader->parser.state == HTTP_IN_BODY) {
        exchange->expects_continue = false;
        Bytes go_on = bytes_of("HTTP/1.1 100 Continue\r\n\r\n");
        socket_write(reader->socket, &go_on, 1, CLIENT_TIMEOUT_MS);
    }
    return http_read_body(reader, piece, timeout);
}

int exchange_read_upload(Exchange *exchange, Bytes *piece) {
    /* An upload may come from a slow pipe, as in `tar c . | docker import -`. */
    int result = read_piece(exchange, piece, WAIT_FOREVER);
    if (result < 0)
        exchange_client_failed(exchange, "body", result);
    return result < 0 ? -1 : result;
}

bool exchange_read_body(Exchange *exchange, Bytes *body) {
    Context *context = &exchange->context;
    Gateway *gateway = context->gateway;
    Text whole = {.arena = context->arena};
    bool too_many = gateway->partial_requests >= PARTIAL_REQUESTS_MAX;
    int result = exchange->upload > BODY_MAX ? -EFBIG : 1;
    uint64_t deadline = task_deadline(too_many ? WAIT_NEVER : CLIENT_TIMEOUT_MS);
    gateway->partial_requests++;
    for (Bytes piece; result > 0;) {
        result = read_piece(exchange, &piece, task_time_left(deadline));
        if (result > 0 && piece.length > BODY_MAX - whole.length)
            result = -EFBIG;
        else if (result > 0)
            text_add_bytes(&whole, piece);
    }
    gateway->partial_requests--;
    exchange->upload = 0;
    *body = text_bytes(&whole);
    if (context->arena->failed)
        result = -ENOMEM;
    return result == 0 || exchange_client_failed(
                              exchange, "body", too_many && result == -ETIMEDOUT ? -EBUSY : result);
}

bool exchange_is_download(const Exchange *exchange) {
    const Connection *connection = exchange->connection;
    return (exchange->request.route->flags & ROUTE_DOWNLOAD) && !connection->head_only &&
           !connection->legacy;
}

static bool send_request(Exchange *exchange, int64_t upload, const char *upgrade) {
    Context *context = &exchange->context;
    const Request *request = &exchange->request;
    if (context->judge.verdict.status)
        return false;
    call_close(exchange->call);
    exchange_note_change(exchange);
    int error = call_open(exchange->call, context->engine, context->arena,
                          &(EngineRequest){.method = request->method,
                                           .target = request_target(&context->judge, request),
                                           .headers = &request->headers,
                                           .json = request->body,
                                           .upload = upload,
                                           .upgrade = upgrade,
                                           .last = exchange_is_download(exchange),
                                           .patient = request->route->flags & ROUTE_PATIENT});
    return !error || context_engine_failed(context, error);
}

bool exchange_send_head(Exchange *exchange, int64_t upload) {
    return send_request(exchange, upload, NULL);
}

static bool pass_upload(Exchange *exchange) {
    Bytes piece;
    int result = 0;
    call_serve_client(exchange->call, exchange->connection->reader.socket);
    /* An engine that stops reading has usually said why, so its reply is still read. */
    while ((result = exchange_read_upload(exchange, &piece)) > 0)
        if (call_write(exchange->call, piece) < 0)
            break;
    return result >= 0;
}

bool exchange_await_head(Exchange *exchange, Reply *reply) {
    call_serve_client(exchange->call, exchange->connection->reader.socket);
    int error = call_read_head(exchange->call, exchange->context.arena, reply);
    return !error || context_engine_failed(&exchange->context, error);
}

bool exchange_open(Exchange *exchange, Reply *reply) {
    return exchange_send_head(exchange, exchange->upload) &&
           (!exchange->upload || pass_upload(exchange)) && exchange_await_head(exchange, reply);
}

bool exchange_open_upgrade(Exchange *exchange, const char *protocol, Reply *reply) {
    return send_request(exchange, 0, protocol) && exchange_await_head(exchange, reply);
}

bool exchange_call(Exchange *exchange, Reply *reply) {
    Context *context = &exchange->context;
    if (!exchange_send_head(exchange, exchange->upload) ||
        (exchange->upload && !pass_upload(exchange)))
        return false;
    /* The handler has work to finish after the reply, whether the client waits or not. */
    call_serve_client(exchange->call, NULL);
    int error = call_read_head(exchange->call, context->arena, reply);
    if (!error)
        error = call_read_rest(exchange->call, context->arena, reply);
    call_close(exchange->call);
    return !error || context_engine_failed(context, error);
}
