/* Writes HTTP/1.1 heads and bodies. */
#pragma once

#include "common/http/parser.h"
#include "common/io/socket.h"

#define HTTP_LAST_CHUNK "0\r\n\r\n"

/* A line break in @value would start another header, so it ends the value. */
void http_add_header(Text *head, const char *name, const char *value);
/* The header for a length or HTTP_CHUNKED; none for HTTP_UNTIL_CLOSE. */
void http_add_framing(Text *head, int64_t length);
void http_add_status_line(Text *head, int status);

/* What goes out in one write. Each part may be empty. */
typedef struct {
    Bytes head, piece;
    bool chunked, last;
} HttpOutput;

typedef struct {
    int file;
    off_t offset;
    size_t length;
} FilePiece;

int http_write(Socket *socket, const HttpOutput *output, uint64_t timeout);
/* As http_write for a piece that lies in a file. */
int http_write_file(Socket *socket, const FilePiece *piece, bool chunked, uint64_t timeout);
