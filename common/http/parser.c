#include "common/http/parser.h"

#include <string.h>

static HttpParser *parser_of(llhttp_t *llhttp) {
    return (HttpParser *)llhttp;
}

static int stop(HttpParser *parser, HttpState state, const char *problem) {
    parser->state = state;
    parser->problem = problem;
    return HPE_PAUSED;
}

/* Trailers come through these too, and are dropped. */
static int on_token(llhttp_t *llhttp, const char *at, size_t length) {
    HttpParser *parser = parser_of(llhttp);
    if (parser->state == HTTP_IN_HEAD)
        text_add_bytes(&parser->tokens, (Bytes){at, length});
    return 0;
}

static int on_token_end(llhttp_t *llhttp) {
    HttpParser *parser = parser_of(llhttp);
    if (parser->state == HTTP_IN_HEAD)
        text_add_char(&parser->tokens, '\0');
    return 0;
}

static bool is_hop_by_hop(const char *name) {
    switch (*name | 0x20) {
    case 'c':
        return text_equals_folded(name, "Content-Length") || text_equals_folded(name, "Connection");
    case 'k':
        return text_equals_folded(name, "Keep-Alive");
    case 't':
        return text_equals_folded(name, "Transfer-Encoding") || text_equals_folded(name, "Trailer");
    case 'u':
        return text_equals_folded(name, "Upgrade");
    default:
        return false;
    }
}

static int on_reply_name_end(llhttp_t *llhttp) {
    HttpParser *parser = parser_of(llhttp);
    if (parser->state == HTTP_IN_HEAD)
        parser->hop_by_hop = is_hop_by_hop(text_string(&parser->tokens) + parser->line_start);
    return on_token(llhttp, ": ", 2);
}

static int on_reply_value_end(llhttp_t *llhttp) {
    HttpParser *parser = parser_of(llhttp);
    if (parser->hop_by_hop)
        parser->tokens.length = parser->line_start;
    else
        on_token(llhttp, "\r\n", 2);
    parser->line_start = parser->tokens.length;
    return 0;
}

static bool collect_head(HttpParser *parser) {
    HttpHead *head = parser->head;
    char *at = parser->tokens.data;
    if (parser->side != HTTP_REQUESTS || !at) {
        head->header_lines = text_bytes(&parser->tokens);
        return true;
    }
    const char *end = at + parser->tokens.length;
    head->target = at;
    at += strlen(at) + 1;
    while (at < end && head->headers.count < HTTP_HEADERS_MAX) {
        const char *name = at;
        char *value = at + strlen(name) + 1;
        if (value >= end)
            break;
        size_t length = strlen(value);
        at = value + length + 1;
        while (length && (value[length - 1] == ' ' || value[length - 1] == '\t'))
            value[--length] = '\0';
        pairs_add(parser->tokens.arena, &head->headers, name, value);
    }
    return at >= end;
}

static int64_t body_length(const HttpParser *parser) {
    const llhttp_t *llhttp = &parser->llhttp;
    int status = llhttp->status_code;
    if (parser->side != HTTP_REQUESTS && (status < 200 || status == 204 || status == 304))
        return 0;
    if (llhttp->flags & F_CHUNKED)
        return HTTP_CHUNKED;
    if (llhttp->flags & F_CONTENT_LENGTH)
        return (int64_t)llhttp->content_length;
    return parser->side == HTTP_REQUESTS ? 0 : HTTP_UNTIL_CLOSE;
}

static bool is_plainly_chunked(const HttpHead *head) {
    size_t codings = 0;
    for (size_t i = 0; i < head->headers.count; i++)
        codings += text_equals_folded(head->headers.items[i].key, "Transfer-Encoding");
    return codings == 1 && head->length == HTTP_CHUNKED && !head->legacy &&
           text_equals_folded(pairs_get(&head->headers, "Transfer-Encoding"), "chunked");
}

static int on_head_end(llhttp_t *llhttp) {
    HttpParser *parser = parser_of(llhttp);
    HttpHead *head = parser->head;
    if (parser->tokens.arena->failed)
        return stop(parser, HTTP_BROKEN, "out of memory");
    if (!collect_head(parser))
        return stop(parser, HTTP_TOO_LARGE, NULL);
    if (llhttp->http_major != 1)
        return stop(parser, HTTP_BROKEN, "only HTTP/1.0 and HTTP/1.1 are spoken here");
    if (llhttp->content_length > INT64_MAX)
        return stop(parser, HTTP_BROKEN, "Content-Length is out of range");
    head->method = llhttp_method_name((llhttp_method_t)llhttp->method);
    head->status = llhttp->status_code;
    head->legacy = llhttp->http_minor == 0;
    head->length = body_length(parser);
    if ((llhttp->flags & F_TRANSFER_ENCODING) && parser->side == HTTP_REQUESTS &&
        !is_plainly_chunked(head))
        return stop(parser, HTTP_BROKEN, "Transfer-Encoding must be chunked alone, in HTTP/1.1");
    bool bodiless = head->length == 0 || parser->side == HTTP_REPLIES_TO_HEAD;
    parser->keep_alive = !head->legacy && !(llhttp->flags & F_CONNECTION_CLOSE) &&
                         (bodiless || head->length != HTTP_UNTIL_CLOSE);
    parser->framing_size = 0;
    return stop(parser, bodiless ? HTTP_COMPLETE : HTTP_IN_BODY, NULL);
}

static int on_body(llhttp_t *llhttp, const char *at, size_t length) {
    HttpParser *parser = parser_of(llhttp);
    if (!parser->body)
        parser->body = (char *)at;
    else
        memmove(parser->body + parser->body_length, at, length);
    parser->body_length += length;
    return 0;
}

static int on_message_end(llhttp_t *llhttp) {
    return stop(parser_of(llhttp), HTTP_COMPLETE, NULL);
}

void http_parser_begin(HttpParser *parser, Arena *arena, HttpHead *head) {
    static const llhttp_settings_t replies = {
        .on_header_field = on_token,
        .on_header_field_complete = on_reply_name_end,
        .on_header_value = on_token,
        .on_header_value_complete = on_reply_value_end,
        .on_headers_complete = on_head_end,
        .on_body = on_body,
        .on_message_complete = on_message_end,
    };
    static const llhttp_settings_t requests = {
        .on_url = on_token,
        .on_url_complete = on_token_end,
        .on_header_field = on_token,
        .on_header_field_complete = on_token_end,
        .on_header_value = on_token,
        .on_header_value_complete = on_token_end,
        .on_headers_complete = on_head_end,
        .on_body = on_body,
        .on_message_complete = on_message_end,
    };
    *head = (HttpHead){0};
    *parser = (HttpParser){.side = parser->side, .head = head, .tokens.arena = arena};
    bool of_requests = parser->side == HTTP_REQUESTS;
    llhttp_init(&parser->llhttp, of_requests ? HTTP_REQUEST : HTTP_RESPONSE,
                of_requests ? &requests : &replies);
}

size_t http_parser_feed(HttpParser *parser, char *data, size_t length, Bytes *body) {
    *body = (Bytes){0};
    if (parser->state != HTTP_IN_HEAD && parser->state != HTTP_IN_BODY)
        return 0;
    if (length > HTTP_HEAD_MAX - parser->framing_size)
        length = HTTP_HEAD_MAX - parser->framing_size;
    parser->body = NULL;
    parser->body_length = 0;
    llhttp_errno_t error = llhttp_execute(&parser->llhttp, data, length);
    *body = (Bytes){parser->body, parser->body_length};
    if (error == HPE_PAUSED) {
        length = (size_t)(llhttp_get_error_pos(&parser->llhttp) - data);
        llhttp_resume(&parser->llhttp);
    } else if (error != HPE_OK) {
        stop(parser, HTTP_BROKEN, llhttp_get_error_reason(&parser->llhttp));
    } else {
        parser->framing_size = body->length ? 0 : parser->framing_size + length;
        if (parser->framing_size == HTTP_HEAD_MAX)
            stop(parser, HTTP_TOO_LARGE, NULL);
    }
    return length;
}

void http_parser_finish(HttpParser *parser) {
    if (parser->state == HTTP_IN_BODY && parser->side == HTTP_REPLIES &&
        body_length(parser) == HTTP_UNTIL_CLOSE)
        parser->state = HTTP_COMPLETE;
}
