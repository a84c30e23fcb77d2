/* A JSON tree in an arena. Numbers keep their digits and members keep their order.
 * Every function takes NULL as "absent", so look-ups and builders chain without checks.
 * Keys and strings are borrowed. A node has one parent: json_clone it to use it twice. */
#pragma once

#include "common/base/text.h"

enum {
    JSON_DEPTH_MAX = 64
};
/* How the problem of a repeated key starts. */
#define JSON_DUPLICATE "duplicate key"

typedef enum {
    JSON_NULL,
    JSON_BOOL,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT
} JsonType;

typedef struct Json {
    JsonType type;
    bool truth;
    const char *key;  /* inside an object */
    const char *text; /* a string, or a number's digits */
    size_t length;    /* of `text`, if it holds a NUL (json_parse_reply only); else 0 */
    struct Json *first, *last, *next;
} Json;

#define JSON_EACH(item, parent) for (Json *item = json_first(parent); item; item = item->next)

/* One value and nothing after it. Refuses, with the cause in *@problem, all that a Go engine
 * would read differently: duplicate keys, NUL, broken UTF-8 and lone surrogates. */
Json *json_parse(Arena *arena, Bytes bytes, const char **problem);
/* For what an engine wrote: any JSON, else NULL. */
Json *json_parse_reply(Arena *arena, Bytes bytes);
void json_write(Text *out, const Json *value);
void json_write_pretty(Text *out, const Json *value); /* two spaces, final newline */
const char *json_encode(Arena *arena, const Json *value);

bool json_is(const Json *value, JsonType type);
/* Absent, null, false, zero, "", [] or {}. */
bool json_is_empty(const Json *value);
Json *json_first(const Json *parent);
size_t json_count(const Json *parent);
Json *json_get(const Json *object, const char *key);
Json *json_get_folded(const Json *object, const char *key);
/* Follows exact keys: JSON_AT(inspect, "Config", "Labels"). */
#define JSON_AT(object, ...) json_follow(object, (const char *const[]){__VA_ARGS__, NULL})
Json *json_follow(const Json *object, const char *const *keys);
const char *json_text(const Json *value); /* NULL unless a string */
const char *json_text_or(const Json *value, const char *fallback);
int64_t json_integer_or(const Json *value, int64_t fallback);
bool json_is_true(const Json *value);

Json *json_new(Arena *arena, JsonType type);
Json *json_new_string(Arena *arena, const char *text); /* null for NULL */
Json *json_new_integer(Arena *arena, int64_t number);
Json *json_new_bool(Arena *arena, bool truth);
Json *json_clone(Arena *arena, const Json *value);

/* These return @value. json_set replaces a member of that exact key, in its place. */
Json *json_push(Json *parent, Json *value);
Json *json_set(Json *object, const char *key, Json *value);
void json_set_string(Arena *arena, Json *object, const char *key, const char *text);
/* The member of that key if it has @type, else a new empty one in its place. */
Json *json_ensure(Arena *arena, Json *object, const char *key, JsonType type);
/* Detaches and returns the member, which keeps its `next`: safe inside JSON_EACH. */
Json *json_remove(Json *object, const char *key);
Json *json_detach(Json *parent, Json *child);
/* Keeps the children for which @keep is true, in one pass. */
void json_filter(Json *parent, bool (*keep)(Json *child, void *data), void *data);
