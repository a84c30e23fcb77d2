/* What the parser makes of some bytes, as text that two readings can be compared by. */
#pragma once

#include "common/http/parser.h"

static inline void transcribe_head(Text *out, const HttpParser *parser, const HttpHead *head) {
    if (parser->side == HTTP_REQUESTS)
        text_add_format(out, "%s %s", head->method, head->target);
    else
        text_add_format(out, "%d", head->status);
    for (size_t i = 0; i < head->headers.count; i++)
        text_add_format(out, " [%s=%s]", head->headers.items[i].key, head->headers.items[i].value);
    if (head->header_lines.length)
        text_add_format(out, " [%.*s]", (int)head->header_lines.length, head->header_lines.data);
    text_add(out, parser->keep_alive ? " kept <" : " closed <");
}

/* Feeds @first bytes, then @step at a time. */
static inline const char *transcribe(Arena *arena, HttpSide side, Bytes input, size_t first,
                                     size_t step) {
    static const char *const endings[] = {[HTTP_IN_HEAD] = "",
                                          [HTTP_IN_BODY] = "...",
                                          [HTTP_COMPLETE] = ">",
                                          [HTTP_BROKEN] = " broken",
                                          [HTTP_TOO_LARGE] = " too large"};
    Text out = {.arena = arena};
    char *data = arena_slice(arena, input.data, input.length);
    HttpParser parser = {.side = side};
    HttpHead head;
    http_parser_begin(&parser, arena, &head);
    for (size_t at = 0, end = first; at < input.length && parser.state < HTTP_BROKEN;) {
        if (parser.state == HTTP_COMPLETE) {
            text_add(&out, "> ");
            http_parser_begin(&parser, arena, &head);
        }
        end = end > at ? end : at + step;
        bool in_head = parser.state == HTTP_IN_HEAD;
        Bytes body;
        at += http_parser_feed(&parser, data + at, (end < input.length ? end : input.length) - at,
                               &body);
        if (in_head && (parser.state == HTTP_IN_BODY || parser.state == HTTP_COMPLETE))
            transcribe_head(&out, &parser, &head);
        text_add_bytes(&out, body);
    }
    http_parser_finish(&parser);
    text_add(&out, endings[parser.state]);
    return text_string(&out);
}
