/* Percent-encoding and query strings. */
#pragma once

#include "common/base/lists.h"

/* NULL for a broken escape, NUL or broken UTF-8. In a query, `+` is a space. */
const char *url_decode(Arena *arena, Bytes encoded, bool in_query);
/* Escapes all but letters, digits, `-._~` and the characters in @keep. */
void url_encode(Text *out, const char *text, const char *keep);
/* @text as one path segment or query value. */
const char *url_escaped(Arena *arena, const char *text);

/* False for what the engines read differently: a raw `;` or a broken escape. */
bool url_parse_query(Arena *arena, const char *query, Pairs *out);
/* Adds `?a=b&c=d`, or nothing. */
void url_add_query(Text *out, const Pairs *query);
