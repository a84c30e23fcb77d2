/* The way in: reading the client's body, and forwarding the request. */
#include "gateway/relay/exchange.h"

#include "common/base/url.h"
#include "gateway/relay/connection.h"

#include <errno.h>

void exchange_init(Exchange *exchange, Connection *connection, Arena *arena) {
    Gateway *gateway = connection->door->gateway;
    *exchange = (Exchange){
        .gateway = gateway,
        .arena = arena,
        .judge = {.arena = arena,
                  .policy = policy_ref(gateway->policy),
                  .project = &gateway->project},
        .call = &connection->call,
        .connection = connection,
    };
}

void exchange_deinit(Exchange *exchange) {
    policy_unref((Policy *)exchange->judge.policy);
}

bool exchange_client_failed(Exchange *exchange, const char *part, int error) {
    Judge *judge = &exchange->judge;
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
        return judge_fail(judge, 503, "out of memory");
    default:
        return judge_fail(judge, 400, "the request ended in the middle of its %s", part);
    }
}

bool exchange_engine_failed(Exchange *exchange, int error) {
    if (error == -ENOMEM)
        return judge_fail(&exchange->judge, 503, "out of memory");
    return judge_fail(&exchange->judge, 502, "the request to %s at %s failed: %s",
                      engine_kind_name(exchange->engine->traits.kind), exchange->engine->path,
                      engine_complaint(exchange->arena, error, NULL));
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
    Gateway *gateway = exchange->gateway;
    Text whole = {.arena = exchange->arena};
    bool crowded = gateway->partial_requests >= PARTIAL_REQUESTS_MAX;
    int result = exchange->upload > BODY_MAX ? -EFBIG : 1;
    uint64_t deadline = task_deadline(crowded ? WAIT_NEVER : CLIENT_TIMEOUT_MS);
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
    if (exchange->arena->failed)
        result = -ENOMEM;
    return result == 0 || exchange_client_failed(exchange, "body",
                                                 crowded && result == -ETIMEDOUT ? -EBUSY : result);
}

bool exchange_is_download(const Exchange *exchange) {
    const Connection *connection = exchange->connection;
    return (exchange->request.route->flags & ROUTE_DOWNLOAD) && !connection->head_only &&
           !connection->legacy;
}

static bool send_request(Exchange *exchange, int64_t upload, const char *upgrade) {
    const Request *request = &exchange->request;
    if (exchange->judge.verdict.status)
        return false;
    call_close(exchange->call);
    exchange_note_change(exchange);
    int error = call_open(exchange->call, exchange->engine, exchange->arena,
                          &(EngineRequest){.method = request->method,
                                           .target = request_target(&exchange->judge, request),
                                           .headers = &request->headers,
                                           .json = request->body,
                                           .upload = upload,
                                           .upgrade = upgrade,
                                           .last = exchange_is_download(exchange),
                                           .patient = request->route->flags & ROUTE_PATIENT});
    return !error || exchange_engine_failed(exchange, error);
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
    int error = call_read_head(exchange->call, exchange->arena, reply);
    return !error || exchange_engine_failed(exchange, error);
}

bool exchange_open(Exchange *exchange, Reply *reply) {
    return exchange_send_head(exchange, exchange->upload) &&
           (!exchange->upload || pass_upload(exchange)) && exchange_await_head(exchange, reply);
}

bool exchange_open_upgrade(Exchange *exchange, const char *protocol, Reply *reply) {
    return send_request(exchange, 0, protocol) && exchange_await_head(exchange, reply);
}

bool exchange_call(Exchange *exchange, Reply *reply) {
    if (!exchange_send_head(exchange, exchange->upload) ||
        (exchange->upload && !pass_upload(exchange)))
        return false;
    /* The handler has work to finish after the reply, whether the client waits or not. */
    call_serve_client(exchange->call, NULL);
    int error = call_read_head(exchange->call, exchange->arena, reply);
    if (!error)
        error = call_read_rest(exchange->call, exchange->arena, reply);
    call_close(exchange->call);
    return !error || exchange_engine_failed(exchange, error);
}

bool exchange_relay(Exchange *exchange) {
    Reply reply;
    return exchange_open(exchange, &reply) && exchange_hand_over(exchange, &reply);
}

int exchange_ask(Exchange *exchange, const char *method, const char *path, const Json *body,
                 Json **answer) {
    if (!text_equals(method, "GET"))
        exchange_note_change(exchange);
    int status = engine_ask(exchange->engine, exchange->arena, method, path, body, answer);
    return status > 0 ? status : exchange_engine_failed(exchange, status);
}

bool exchange_fetch(Exchange *exchange, const char *path, Json **answer) {
    int status = exchange_ask(exchange, "GET", path, NULL, answer);
    return status == 200 || exchange_complain(exchange, status, *answer);
}

bool exchange_fetch_container(Exchange *exchange, const char *id, Json **inspect) {
    Arena *arena = exchange->arena;
    return exchange_fetch(
        exchange, arena_format(arena, "/containers/%s/json", url_escaped(arena, id)), inspect);
}

bool exchange_fetch_list(Exchange *exchange, const char *path, Json **entries) {
    return exchange_fetch(exchange, path, entries) &&
           (json_is(*entries, JSON_ARRAY) || json_is(*entries, JSON_NULL) ||
            exchange_complain(exchange, 200, NULL));
}

bool exchange_complain(Exchange *exchange, int status, const Json *answer) {
    return judge_fail(&exchange->judge, status >= 400 && status != 403 ? status : 502, "%s: %s",
                      engine_kind_name(exchange->engine->traits.kind),
                      status >= 400 ? engine_complaint(exchange->arena, status, answer)
                                    : "its answer is not the JSON that was expected");
}
