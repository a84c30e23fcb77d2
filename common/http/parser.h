/* HTTP/1 framing on llhttp, without I/O: bytes in, a head or body bytes out. */
#pragma once

#include "common/base/lists.h"

#include <llhttp.h>

enum {
    HTTP_HEAD_MAX = 128 * 1024,
    HTTP_HEADERS_MAX = 128
};
/* A body's length in bytes, or one of these. */
enum {
    HTTP_CHUNKED = -1,
    HTTP_UNTIL_CLOSE = -2
};

typedef enum {
    HTTP_REQUESTS,
    HTTP_REPLIES,
    HTTP_REPLIES_TO_HEAD
} HttpSide;

typedef struct {
    const char *method, *target;
    int status;
    Pairs headers; /* of a request */
    /* Of a reply, which is mostly just passed on: "Name: value\r\n" for all but the hop-by-hop
     * ones. */
    Bytes header_lines;
    int64_t length;
    bool legacy; /* HTTP/1.0 */
} HttpHead;

typedef enum {
    HTTP_IN_HEAD,
    HTTP_IN_BODY,
    HTTP_COMPLETE,
    HTTP_BROKEN,
    HTTP_TOO_LARGE
} HttpState;

typedef struct {
    llhttp_t llhttp;
    HttpSide side;
    HttpState state;
    bool keep_alive;
    const char *problem; /* HTTP_BROKEN: the cause */
    size_t framing_size; /* of the head, or of what has come since the last body byte */
    /* While the head is read: */
    HttpHead *head;
    Text
        tokens; /* a reply's lines, or a request's target, names and values with a NUL after each */
    size_t line_start;
    bool hop_by_hop;
    /* While a feed lasts: */
    char *body;
    size_t body_length;
} HttpParser;

/* Readies @parser for one message of its `side`. The head's strings go into @arena. */
void http_parser_begin(HttpParser *parser, Arena *arena, HttpHead *head);
/* Returns how many bytes it took, stopping after the head and after the message. Body bytes are
 * moved together inside @data, and *@body says where. */
size_t http_parser_feed(HttpParser *parser, char *data, size_t length, Bytes *body);
/* The peer has ended. */
void http_parser_finish(HttpParser *parser);
