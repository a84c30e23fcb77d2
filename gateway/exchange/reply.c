/* Writes replies to the client. */
#include "gateway/exchange/connection.h"

#include <errno.h>
#include <string.h>

static Text start_head(Context *context, int status, const Reply *reply) {
    Text head = {.arena = context->arena};
    text_reserve(&head, reply->header_lines.length);
    http_add_status_line(&head, status);
    text_add_bytes(&head, reply->header_lines);
    for (size_t i = 0; i < reply->headers.count; i++)
        http_add_header(&head, reply->headers.items[i].key, reply->headers.items[i].value);
    return head;
}

Bytes reply_head(Exchange *exchange, const Reply *reply, int64_t length) {
    Connection *connection = exchange->connection;
    Text head = start_head(&exchange->context, reply->status, reply);
    bool bodiless = reply->status == 204 || reply->status == 304;
    if (length < 0)
        length = connection->legacy || connection->head_only ? HTTP_UNTIL_CLOSE : HTTP_CHUNKED;
    connection->chunked = length == HTTP_CHUNKED && !bodiless;
    connection->keep_alive &= connection->reader.parser.state == HTTP_COMPLETE;
    if (!bodiless)
        http_add_framing(&head, length);
    text_add(&head, connection->keep_alive ? "\r\n" : "Connection: close\r\n\r\n");
    return text_bytes(&head);
}

/* Leaves the reply in state @next. A head that could not be built is not sent. */
static bool send_output(Exchange *exchange, const HttpOutput *output, int status, ReplyState next) {
    Connection *connection = exchange->connection;
    if (exchange->context.arena->failed || connection->state == REPLY_BROKEN)
        return false;
    if (status)
        exchange->answered = status;
    bool sent = http_write(connection->reader.socket, output, WAIT_FOREVER) == 0;
    connection->state = sent ? next : REPLY_BROKEN;
    return sent;
}

/* The same for the last of a reply, which reply_conclude sends once the handler has returned. */
static bool keep_output(Exchange *exchange, const HttpOutput *output, int status, ReplyState next) {
    if (exchange->context.arena->failed || exchange->connection->state == REPLY_BROKEN)
        return false;
    exchange->answered = status;
    exchange->answer = *output;
    exchange->connection->state = next;
    return true;
}

void exchange_note_name(Exchange *exchange, const char *id, const char *name) {
    if (!text_equals(id, name))
        pairs_add(exchange->context.arena, &exchange->names, id, name);
}

const char *exchange_name_for(const Exchange *exchange, const char *id) {
    return pairs_get(&exchange->names, id);
}

/* Only the first mention of an ID is replaced: the engines repeat what was asked for, and may go on
 * to give its ID. */
static Bytes error_with_names(const Exchange *exchange, Bytes body) {
    Arena *arena = exchange->context.arena;
    Json *error = exchange->names.count ? json_parse_reply(arena, body) : NULL;
    const char *message = json_text(json_get(error, "message"));
    if (!message)
        return body;
    for (size_t i = 0; i < exchange->names.count; i++) {
        const Pair *named = &exchange->names.items[i];
        const char *id = strstr(message, named->key);
        if (id)
            message = arena_format(arena, "%.*s%s%s", (int)(id - message), message, named->value,
                                   id + strlen(named->key));
    }
    json_set_string(arena, error, "message", message);
    return bytes_of(arena_format(arena, "%s\n", json_encode(arena, error)));
}

bool exchange_answer(Exchange *exchange, const Reply *reply) {
    bool head_only = exchange->connection->head_only;
    Bytes body = reply->status >= 400 ? error_with_names(exchange, reply->body) : reply->body;
    int64_t length = head_only && !body.length ? reply->length : (int64_t)body.length;
    HttpOutput output = {.head = reply_head(exchange, reply, length)};
    if (!head_only && reply->status != 204 && reply->status != 304)
        output.piece = body;
    return keep_output(exchange, &output, reply->status, REPLY_COMPLETE);
}

bool exchange_answer_json(Exchange *exchange, int status, const Json *body) {
    Reply reply = {.status = status};
    Text text = {.arena = exchange->context.arena};
    json_write(&text, body);
    text_add_char(&text, '\n');
    reply.body = text_bytes(&text);
    pairs_add(exchange->context.arena, &reply.headers, "Content-Type", "application/json");
    return exchange_answer(exchange, &reply);
}

bool exchange_begin(Exchange *exchange, const Reply *head) {
    HttpOutput output = {.head = reply_head(exchange, head, HTTP_CHUNKED)};
    return send_output(exchange, &output, head->status, REPLY_OPEN);
}

bool exchange_write(Exchange *exchange, Bytes piece) {
    const Connection *connection = exchange->connection;
    HttpOutput output = {.piece = piece, .chunked = connection->chunked};
    return connection->head_only || send_output(exchange, &output, 0, REPLY_OPEN);
}

bool exchange_write_file(Exchange *exchange, const FilePiece *piece) {
    Connection *connection = exchange->connection;
    if (http_write_file(connection->reader.socket, piece, connection->chunked, WAIT_FOREVER) < 0)
        connection->state = REPLY_BROKEN;
    return connection->state != REPLY_BROKEN;
}

bool exchange_stream(Exchange *exchange, const Reply *reply, ReplyObserver *observe, void *data) {
    if (!exchange_begin(exchange, reply))
        return false;
    Bytes piece;
    int result = 0;
    while ((result = http_read_body(&exchange->call->reader, &piece, WAIT_FOREVER)) > 0) {
        if (observe)
            observe(piece, data);
        if (!exchange_write(exchange, piece))
            return false;
    }
    return result == 0 || context_engine_failed(&exchange->context, result);
}

bool exchange_hand_over(Exchange *exchange, const Reply *reply) {
    Context *context = &exchange->context;
    HttpReader *reader = &exchange->call->reader;
    HttpOutput output = {0};
    if (reply->status >= 400 && exchange->names.count) {
        Reply whole = *reply;
        int error = call_read_rest(exchange->call, context->arena, &whole);
        return error ? context_engine_failed(context, error) : exchange_answer(exchange, &whole);
    }
    if (exchange_is_download(exchange) && reply->length == HTTP_CHUNKED &&
        !reader->parser.keep_alive) {
        exchange->connection->keep_alive = false;
        output.head = reply_head(exchange, reply, HTTP_CHUNKED);
        return keep_output(exchange, &output, reply->status, REPLY_SPLICED);
    }
    /* What came with the head leaves with it, in one write. */
    int result = http_read_body(reader, &output.piece, WAIT_NEVER);
    if (result < 0 && result != -ETIMEDOUT)
        return context_engine_failed(context, result);
    output.head = reply_head(exchange, reply, reply->length);
    output.chunked = exchange->connection->chunked;
    output.last = reader->parser.state == HTTP_COMPLETE;
    return keep_output(exchange, &output, reply->status,
                       output.last ? REPLY_COMPLETE : REPLY_HANDED_OVER);
}

bool exchange_relay(Exchange *exchange) {
    Reply reply;
    return exchange_open(exchange, &reply) && exchange_hand_over(exchange, &reply);
}

bool exchange_hand_over_lines(Exchange *exchange, const Reply *reply, LineFilter *filter) {
    Connection *connection = exchange->connection;
    connection->filter = filter;
    connection->dialect = exchange->context.dialect;
    connection->partial_length = 0;
    HttpOutput output = {.head = reply_head(exchange, reply, HTTP_CHUNKED)};
    return keep_output(exchange, &output, reply->status, REPLY_HANDED_OVER);
}

static bool switch_protocols(Exchange *exchange, const char *protocol, ReplyState next) {
    Connection *connection = exchange->connection;
    Reply reply;
    if (!exchange_open_upgrade(exchange, protocol, &reply))
        return false;
    if (reply.status != 101)
        return exchange_hand_over(exchange, &reply);
    /* A client that did not ask for an upgrade expects a 200, with the same raw stream behind
     * it. */
    int status = connection->asked_upgrade ? 101 : 200;
    Text head = start_head(&exchange->context, status, &reply);
    if (connection->asked_upgrade) {
        http_add_header(&head, "Connection", "Upgrade");
        http_add_header(&head, "Upgrade", protocol);
    }
    text_add(&head, "\r\n");
    http_release(&connection->reader);
    call_serve_client(exchange->call, NULL);
    HttpOutput output = {.head = text_bytes(&head)};
    return (next == REPLY_TUNNEL ? keep_output : send_output)(exchange, &output, status, next);
}

bool exchange_tunnel(Exchange *exchange, const char *protocol) {
    return switch_protocols(exchange, protocol, REPLY_TUNNEL);
}

bool exchange_upgrade(Exchange *exchange, const char *protocol, Socket **client, Socket **engine) {
    Connection *connection = exchange->connection;
    if (!switch_protocols(exchange, protocol, REPLY_BROKEN) || connection->state != REPLY_BROKEN)
        return false;
    *client = connection->reader.socket;
    *engine = exchange->call->reader.socket;
    return true;
}

static bool answer_verdict(Exchange *exchange) {
    Context *context = &exchange->context;
    Arena *arena = context->arena;
    const Verdict *verdict = &context->judge.verdict;
    judge_fail(&context->judge, 500, "the request was left unanswered; this is a bug");
    const char *message = verdict->cause ? verdict->detail : judge_message(&context->judge);
    Json *body = json_new(arena, JSON_OBJECT);
    json_set_string(arena, body, "message", message);
    /* Podman's clients tell errors apart by these two. */
    if (!verdict->cause || context->engine->traits.libpod) {
        json_set_string(arena, body, "cause", verdict->cause ? verdict->cause : message);
        json_set(body, "response", json_new_integer(arena, verdict->status));
    }
    return exchange_answer_json(exchange, verdict->status, body);
}

void reply_conclude(Exchange *exchange, bool succeeded) {
    static const char out_of_memory[] =
        "HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\n"
        "Content-Length: 46\r\nConnection: close\r\n\r\n"
        "{\"message\":\"container-gateway: out of memory\"}";
    Connection *connection = exchange->connection;
    if (connection->state == REPLY_OPEN) {
        HttpOutput end = {.chunked = connection->chunked, .last = true};
        if (!succeeded || !send_output(exchange, &end, 0, REPLY_COMPLETE))
            connection->state = REPLY_BROKEN;
    } else if (connection->state == REPLY_NOT_BEGUN) {
        call_close(exchange->call);
        if (!answer_verdict(exchange)) {
            exchange->answer = (HttpOutput){.head = bytes_of(out_of_memory)};
            connection->keep_alive = false;
            connection->state = REPLY_COMPLETE;
        }
    }
    if (http_write(connection->reader.socket, &exchange->answer, WAIT_FOREVER) < 0)
        connection->state = REPLY_BROKEN;
}
