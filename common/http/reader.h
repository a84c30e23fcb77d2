/* common/http: HTTP/1 on a socket. It uses common/io. The caller owns the socket, and the arena
 * that holds each message's head.
 *
 * This header reads messages, in a task. parser.h does the framing without I/O, and writer.h
 * writes. */
#pragma once

#include "common/http/parser.h"
#include "common/io/socket.h"

typedef struct {
    Socket *socket;
    HttpParser parser;
    size_t lent; /* input that the last body piece still points into */
} HttpReader;

/* Starts the next message. Returns 1 with the head in @head, 0 if the peer ended before its first
 * byte, or negative errno: -EPROTO (see parser.problem), -EMSGSIZE, -ETIMEDOUT, -ECONNRESET.
 * @timeout covers the whole head. */
int http_read_head(HttpReader *reader, Arena *arena, HttpHead *head, uint64_t timeout);
/* Returns 1 with a piece, valid until the next call, 0 at the body's end, or negative errno. */
int http_read_body(HttpReader *reader, Bytes *piece, uint64_t timeout);
/* Appends the rest of the body to @body. Returns 0, -EMSGSIZE past @limit, or as above. */
int http_read_whole(HttpReader *reader, Text *body, size_t limit, uint64_t timeout);
/* Gives up the last piece, so that the socket's input is what follows it. */
void http_release(HttpReader *reader);
