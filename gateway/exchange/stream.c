/* Replies that outlive their handler. Between pieces they hold no task and no buffer. */
#include "common/system/log.h"
#include "gateway/exchange/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINE_LENGTH_MAX = 4 * BODY_MAX
};

static bool keep_partial_line(Connection *connection, Bytes rest) {
    size_t length = connection->partial_length + rest.length;
    char *line = length <= LINE_LENGTH_MAX ? realloc(connection->partial_line, length) : NULL;
    if (!line)
        return false;
    memcpy(line + connection->partial_length, rest.data, rest.length);
    connection->partial_line = line;
    connection->partial_length = length;
    return true;
}

static int pass_line(Connection *connection, Bytes line) {
    SCOPED(arena_deinit) Arena arena = {0};
    SCOPED(context_close)
    Context context = context_open(connection->gateway, connection->call.engine, &arena);
    context.dialect = connection->dialect;
    HttpOutput output = {.piece = connection->filter(&context, line),
                         .chunked = connection->chunked};
    return arena.failed ? -ENOMEM : http_write(connection->reader.socket, &output, WAIT_FOREVER);
}

static int pass_lines(Connection *connection, Bytes piece) {
    for (const char *end; piece.length && (end = memchr(piece.data, '\n', piece.length));) {
        Bytes line = {piece.data, (size_t)(end - piece.data) + 1};
        piece = (Bytes){end + 1, piece.length - line.length};
        if (connection->partial_length) {
            if (!keep_partial_line(connection, line))
                return -EMSGSIZE;
            line = (Bytes){connection->partial_line, connection->partial_length};
        }
        int error = pass_line(connection, line);
        free(connection->partial_line);
        connection->partial_line = NULL;
        connection->partial_length = 0;
        if (error)
            return error;
    }
    return !piece.length || keep_partial_line(connection, piece) ? 0 : -EMSGSIZE;
}

bool stream_advance(Connection *connection) {
    HttpReader *reader = &connection->call.reader;
    while (connection->state == REPLY_SPLICED) {
        ssize_t count = socket_pass(reader->socket, connection->reader.socket);
        if (count == -ETIMEDOUT)
            return false;
        if (count <= 0)
            connection->state = count ? REPLY_BROKEN : REPLY_COMPLETE;
    }
    while (connection->state == REPLY_HANDED_OVER) {
        HttpOutput output = {.chunked = connection->chunked};
        int result = http_read_body(reader, &output.piece, WAIT_NEVER);
        if (result == -ETIMEDOUT)
            return false;
        if (result < 0 && !socket_is_aborted(reader->socket))
            log_say(LOG_WARNING, "a reply of %s broke off: %s", connection->call.engine->path,
                    engine_complaint(NULL, result, NULL));
        if (result > 0 && connection->filter) {
            result = pass_lines(connection, output.piece);
            output.piece = (Bytes){0};
        }
        output.last = reader->parser.state == HTTP_COMPLETE;
        if (result < 0 || http_write(connection->reader.socket, &output, WAIT_FOREVER) < 0)
            connection->state = REPLY_BROKEN;
        else if (output.last)
            connection->state = REPLY_COMPLETE;
    }
    return true;
}
