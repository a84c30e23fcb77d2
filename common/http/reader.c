#include "common/http/reader.h"

#include <errno.h>

void http_release(HttpReader *reader) {
    socket_consume(reader->socket, reader->lent);
    reader->lent = 0;
}

/* Parses some input, reading first if there is none. Returns 1, 0 at the end, or negative errno. */
static int advance(HttpReader *reader, Bytes *piece, uint64_t timeout) {
    if (!socket_input(reader->socket).length) {
        ssize_t count = socket_fill(reader->socket, timeout);
        if (count <= 0)
            return (int)count;
    }
    Bytes input = socket_input(reader->socket);
    reader->lent = http_parser_feed(&reader->parser, (char *)input.data, input.length, piece);
    if (!piece->length)
        http_release(reader);
    return 1;
}

static int failure_of(const HttpParser *parser) {
    return parser->state == HTTP_BROKEN ? -EPROTO : parser->state == HTTP_TOO_LARGE ? -EMSGSIZE : 0;
}

int http_read_head(HttpReader *reader, Arena *arena, HttpHead *head, uint64_t timeout) {
    HttpParser *parser = &reader->parser;
    http_release(reader);
    http_parser_begin(parser, arena, head);
    for (uint64_t deadline = task_deadline(timeout); parser->state == HTTP_IN_HEAD;) {
        int result = advance(reader, &(Bytes){0}, task_time_left(deadline));
        if (result == 0 || result == -ECONNRESET)
            return parser->framing_size ? -ECONNRESET : 0;
        if (result < 0)
            return result;
    }
    return arena->failed ? -ENOMEM : failure_of(parser) ? failure_of(parser) : 1;
}

int http_read_body(HttpReader *reader, Bytes *piece, uint64_t timeout) {
    HttpParser *parser = &reader->parser;
    http_release(reader);
    *piece = (Bytes){0};
    while (parser->state == HTTP_IN_BODY) {
        int result = advance(reader, piece, timeout);
        if (result < 0 || piece->length)
            return result;
        if (result == 0) {
            http_parser_finish(parser);
            return parser->state == HTTP_COMPLETE ? 0 : -ECONNRESET;
        }
    }
    return failure_of(parser);
}

int http_read_whole(HttpReader *reader, Text *body, size_t limit, uint64_t timeout) {
    Bytes piece;
    int result = 0;
    while ((result = http_read_body(reader, &piece, timeout)) > 0) {
        if (piece.length > limit - body->length)
            return -EMSGSIZE;
        text_add_bytes(body, piece);
    }
    return body->arena->failed ? -ENOMEM : result;
}
