#include "common/http/writer.h"

#include <string.h>

enum {
    DIGITS_MAX = 24,
    SIZE_LINE_MAX = DIGITS_MAX + 2
};

void http_add_header(Text *head, const char *name, const char *value) {
    size_t name_length = strlen(name), value_length = strcspn(value, "\r\n");
    if (!text_reserve(head, name_length + value_length + strlen(": \r\n")))
        return;
    char *at = head->data + head->length;
    memcpy(at, name, name_length + 1);
    memcpy(at += name_length, ": ", sizeof ": ");
    memcpy(at += 2, value, value_length);
    memcpy(at += value_length, "\r\n", sizeof "\r\n");
    head->length = (size_t)(at + 2 - head->data);
}

void http_add_framing(Text *head, int64_t length) {
    if (length == HTTP_CHUNKED) {
        text_add(head, "Transfer-Encoding: chunked\r\n");
    } else if (length >= 0) {
        text_add(head, "Content-Length: ");
        text_add_number(head, (uint64_t)length);
        text_add(head, "\r\n");
    }
}

static const char *reason_of(int status) {
    static const struct {
        int status;
        const char *reason;
    } reasons[] = {
        {200, "OK"},
        {201, "Created"},
        {204, "No Content"},
        {101, "UPGRADED"}, /* the engines' spelling, which some clients match */
        {304, "Not Modified"},
        {400, "Bad Request"},
        {403, "Forbidden"},
        {404, "Not Found"},
        {408, "Request Timeout"},
        {409, "Conflict"},
        {413, "Content Too Large"},
        {431, "Request Header Fields Too Large"},
        {500, "Internal Server Error"},
        {502, "Bad Gateway"},
        {503, "Service Unavailable"},
    };
    for (size_t i = 0; i < COUNT(reasons); i++)
        if (reasons[i].status == status)
            return reasons[i].reason;
    return status < 400 ? "OK" : "Error";
}

void http_add_status_line(Text *head, int status) {
    text_add(head, "HTTP/1.1 ");
    text_add_number(head, (uint64_t)status);
    text_add(head, " ");
    text_add(head, reason_of(status));
    text_add(head, "\r\n");
}

static Bytes spell_size_line(char line[SIZE_LINE_MAX], size_t size) {
    line[DIGITS_MAX] = '\r';
    line[DIGITS_MAX + 1] = '\n';
    Bytes digits = spell_number(line + DIGITS_MAX, size, 16);
    return (Bytes){digits.data, digits.length + 2};
}

int http_write(Socket *socket, const HttpOutput *output, uint64_t timeout) {
    Bytes parts[4];
    size_t count = 0;
    char size_line[SIZE_LINE_MAX];
    bool framed = output->chunked && output->piece.length;
    if (output->head.length)
        parts[count++] = output->head;
    if (framed)
        parts[count++] = spell_size_line(size_line, output->piece.length);
    if (output->piece.length)
        parts[count++] = output->piece;
    if (output->chunked && output->last)
        parts[count++] = bytes_of(framed ? "\r\n" HTTP_LAST_CHUNK : HTTP_LAST_CHUNK);
    else if (framed)
        parts[count++] = bytes_of("\r\n");
    return count ? socket_write(socket, parts, count, timeout) : 0;
}

int http_write_file(Socket *socket, const FilePiece *piece, bool chunked, uint64_t timeout) {
    char size_line[SIZE_LINE_MAX];
    Bytes before = spell_size_line(size_line, piece->length), after = bytes_of("\r\n");
    int error = chunked ? socket_write(socket, &before, 1, timeout) : 0;
    if (!error)
        error = socket_write_file(socket, piece->file, piece->offset, piece->length, timeout);
    return error || !chunked ? error : socket_write(socket, &after, 1, timeout);
}
