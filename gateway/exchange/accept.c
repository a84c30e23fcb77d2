#include "gateway/exchange/accept.h"

#include "common/io/tunnel.h"
#include "common/system/log.h"
#include "gateway/exchange/connection.h"

#include <errno.h>
#include <stdlib.h>

enum {
    LINGER_MS = 10 * 1000,
    LINGER_QUIET_MS = 1000,
    SCRATCH_SIZE = 24 * 1024
};

static void free_connection(void *data) {
    Connection *connection = data;
    Gateway *gateway = connection->gateway;
    gateway->connections--;
    gateway->last_active = uv_now(task_loop());
    free(connection->partial_line);
    free(connection);
}

static void close_connection(Connection *connection) {
    call_close(&connection->call);
    socket_close(connection->reader.socket);
    free_connection(connection);
}

/* Reads and drops the rest of a request. Closing at once would give a client that is still sending
 * a broken pipe instead of our reply. */
static void linger(Socket *client) {
    socket_end(client);
    uint64_t deadline = task_deadline(LINGER_MS);
    do
        socket_consume(client, socket_input(client).length);
    while (task_time_left(deadline) && socket_fill(client, LINGER_QUIET_MS) > 0);
}

static bool read_head(Exchange *exchange, HttpHead *head) {
    Context *context = &exchange->context;
    Connection *connection = exchange->connection;
    Gateway *gateway = context->gateway;
    bool too_many = gateway->partial_requests >= PARTIAL_REQUESTS_MAX;
    gateway->partial_requests++;
    int result = http_read_head(&connection->reader, context->arena, head,
                                too_many ? WAIT_NEVER : CLIENT_TIMEOUT_MS);
    gateway->partial_requests--;
    connection->keep_alive = result > 0 && connection->reader.parser.keep_alive;
    connection->legacy = head->legacy;
    connection->head_only = result > 0 && text_equals(head->method, "HEAD");
    if (result <= 0)
        return exchange_client_failed(exchange, "head",
                                      too_many && result == -ETIMEDOUT ? -EBUSY : result);
    connection->asked_upgrade = pairs_get(&head->headers, "Upgrade") != NULL;
    exchange->upload = head->length;
    exchange->expects_continue =
        !head->legacy && text_equals_folded(pairs_get(&head->headers, "Expect"), "100-continue");
    if (gateway->connections <= CONNECTIONS_MAX)
        return true;
    connection->keep_alive = false;
    return judge_fail(&context->judge, 503, "more than %d connections are open; close some",
                      CONNECTIONS_MAX);
}

static void serve_request(Connection *connection) {
    max_align_t scratch[SCRATCH_SIZE / sizeof(max_align_t)];
    SCOPED(arena_deinit) Arena arena;
    arena_init(&arena, scratch, sizeof scratch);
    Exchange exchange = {.context = context_open(connection->gateway, NULL, &arena),
                         .socket_kind = connection->endpoint->kind,
                         .call = &connection->call,
                         .connection = connection};
    connection->filter = NULL;
    HttpHead head;
    bool succeeded =
        read_head(&exchange, &head) && connection->endpoint->dispatch(&exchange, &head);
    trail_record(&exchange);
    reply_conclude(&exchange, succeeded);
    http_release(&connection->reader);
    context_close(&exchange.context);
}

/* False once the connection is to be closed. */
static bool finish_reply(Connection *connection) {
    call_close(&connection->call);
    Socket *client = connection->reader.socket;
    if (connection->state != REPLY_COMPLETE)
        return false;
    connection->state = REPLY_NOT_BEGUN;
    if (connection->reader.parser.state == HTTP_COMPLETE)
        return connection->keep_alive;
    linger(client);
    return false;
}

static void serve(void *data) {
    Connection *connection = data;
    Socket *client = connection->reader.socket;
    do {
        if (connection->state == REPLY_NOT_BEGUN) {
            ssize_t count = socket_input(client).length ? 1 : socket_fill(client, WAIT_NEVER);
            if (count == -ETIMEDOUT) {
                socket_park(client, serve, connection);
                return;
            }
            if (count <= 0)
                break;
            serve_request(connection);
        }
        if (connection->state == REPLY_TUNNEL) {
            tunnel_start(client, call_detach(&connection->call), free_connection, connection);
            return;
        }
        if (!stream_advance(connection)) {
            socket_park(connection->call.reader.socket, serve, connection);
            return;
        }
    } while (finish_reply(connection));
    close_connection(connection);
}

void endpoint_accept(Socket *socket, void *endpoint) {
    Connection *connection = calloc(1, sizeof *connection);
    if (!connection) {
        log_say(LOG_ERROR, "dropped a connection: out of memory");
        socket_close(socket);
        return;
    }
    connection->endpoint = endpoint;
    connection->gateway = connection->endpoint->gateway;
    connection->reader.socket = socket;
    connection->gateway->connections++;
    if (task_start(serve, connection) < 0)
        socket_park(socket, serve, connection);
}
