/* JSON text to a tree and back, on yajl's callbacks: yajl_tree cuts strings at NUL and keeps
 * duplicate keys. */
#include "common/base/json.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_gen.h>
#include <yajl/yajl_parse.h>

typedef struct {
    Arena *arena;
    bool strict, closed;
    Json *root, *open[JSON_DEPTH_MAX];
    size_t depth;
    const char *key, *problem;
} JsonReader;

/* yajl does not survive a failed allocation, so its working memory is set aside beforehand. */
typedef struct {
    char *free;
    size_t left;
} Reserve;

typedef union {
    size_t size;
    max_align_t alignment;
} ReserveHeader;

enum {
    RESERVE_BASE = 6 * 1024
};

static void *reserve_resize(void *context, void *old, size_t size) {
    Reserve *reserve = context;
    size_t step = (size / sizeof(ReserveHeader) + 2) * sizeof(ReserveHeader);
    if (step > reserve->left)
        return NULL;
    ReserveHeader *header = (void *)reserve->free;
    reserve->free += step;
    reserve->left -= step;
    header->size = size;
    if (old)
        memcpy(header + 1, old, ((ReserveHeader *)old - 1)->size);
    return header + 1;
}

static void *reserve_take(void *context, size_t size) {
    return reserve_resize(context, NULL, size);
}

static void reserve_keep(void *context, void *memory) {
    (void)context;
    (void)memory;
}

static int attach(JsonReader *reader, Json *node) {
    if (!node)
        return 0;
    node->key = reader->key;
    reader->key = NULL;
    if (reader->depth)
        json_push(reader->open[reader->depth - 1], node);
    else
        reader->root = node;
    return 1;
}

static int on_null(void *context) {
    JsonReader *reader = context;
    return attach(reader, json_new(reader->arena, JSON_NULL));
}

static int on_boolean(void *context, int truth) {
    JsonReader *reader = context;
    return attach(reader, json_new_bool(reader->arena, truth));
}

static int on_number(void *context, const char *digits, size_t length) {
    JsonReader *reader = context;
    Json *node = json_new(reader->arena, JSON_NUMBER);
    if (node)
        node->text = arena_slice(reader->arena, digits, length);
    return attach(reader, node);
}

static const char *keep_string(JsonReader *reader, const unsigned char *data, size_t length) {
    if (reader->strict && !text_is_utf8((Bytes){(const char *)data, length})) {
        reader->problem = "a string holds NUL or is not valid UTF-8";
        return NULL;
    }
    const char *text = arena_slice(reader->arena, (const char *)data, length);
    return reader->arena->failed ? NULL : text;
}

static int on_string(void *context, const unsigned char *data, size_t length) {
    JsonReader *reader = context;
    const char *text = keep_string(reader, data, length);
    Json *node = text ? json_new_string(reader->arena, text) : NULL;
    if (node && strlen(text) != length)
        node->length = length;
    return attach(reader, node);
}

static int on_key(void *context, const unsigned char *data, size_t length) {
    JsonReader *reader = context;
    reader->key = keep_string(reader, data, length);
    return reader->key != NULL;
}

static int open_node(JsonReader *reader, JsonType type) {
    if (reader->depth == JSON_DEPTH_MAX) {
        reader->problem = arena_format(reader->arena, "nested deeper than %d", JSON_DEPTH_MAX);
        return 0;
    }
    Json *node = json_new(reader->arena, type);
    if (!attach(reader, node))
        return 0;
    reader->open[reader->depth++] = node;
    return 1;
}

static int on_object(void *context) {
    return open_node(context, JSON_OBJECT);
}

static int on_array(void *context) {
    return open_node(context, JSON_ARRAY);
}

static int compare_keys(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static bool keys_are_distinct(JsonReader *reader, const Json *object) {
    size_t count = json_count(object), filled = 0;
    const char **keys = count > 1 ? arena_alloc(reader->arena, count * sizeof *keys) : NULL;
    if (!keys)
        return count <= 1;
    JSON_EACH(member, object)
        keys[filled++] = member->key;
    qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 1; i < count; i++) {
        if (strcmp(keys[i - 1], keys[i]) == 0) {
            reader->problem = arena_format(reader->arena, JSON_DUPLICATE " \"%s\"", keys[i]);
            return false;
        }
    }
    return true;
}

static int on_end(void *context) {
    JsonReader *reader = context;
    const Json *node = reader->open[--reader->depth];
    if (reader->strict && node->type == JSON_OBJECT && !keys_are_distinct(reader, node))
        return 0;
    /* yajl would overlook an unfinished string after the value, so the parse stops here. */
    reader->closed = reader->depth == 0;
    return !reader->closed;
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_end,
};

static bool is_surrogate(Bytes bytes, size_t at, const char *second_digits) {
    return at + 5 < bytes.length && bytes.data[at] == '\\' && bytes.data[at + 1] == 'u' &&
           tolower((unsigned char)bytes.data[at + 2]) == 'd' && bytes.data[at + 3] &&
           strchr(second_digits, tolower((unsigned char)bytes.data[at + 3]));
}

/* yajl turns half a surrogate pair into another character instead of failing. */
static bool has_lone_surrogate(Bytes bytes) {
    for (size_t at = 0; at < bytes.length; at += bytes.data[at] == '\\' ? 2 : 1)
        if (is_surrogate(bytes, at, "89ab") && !is_surrogate(bytes, at + 6, "cdef"))
            return true;
    return false;
}

static bool run_parser(JsonReader *reader, Bytes bytes, Reserve *reserve) {
    yajl_alloc_funcs memory = {reserve_take, reserve_resize, reserve_keep, reserve};
    yajl_handle parser = yajl_alloc(&callbacks, &memory, reader);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    yajl_status status = yajl_parse(parser, (const unsigned char *)bytes.data, bytes.length);
    size_t offset = yajl_get_bytes_consumed(parser);
    if (reader->closed) {
        while (offset < bytes.length && bytes.data[offset] && strchr(" \t\r\n", bytes.data[offset]))
            offset++;
        reader->problem = offset < bytes.length ? "trailing data after the value" : NULL;
        return !reader->problem;
    }
    if (status == yajl_status_ok)
        status = yajl_complete_parse(parser);
    if (status == yajl_status_error) {
        const char *message = (const char *)yajl_get_error(parser, 0, NULL, 0);
        size_t line = 1;
        for (size_t i = 0; i < offset && i < bytes.length; i++)
            line += bytes.data[i] == '\n';
        reader->problem = arena_format(reader->arena, "%.*s (line %zu, byte %zu)",
                                       (int)strcspn(message, "\n"), message, line, offset);
    }
    return status == yajl_status_ok && !reader->problem;
}

static Json *parse(JsonReader *reader, Bytes bytes) {
    /* Two buffers that double up to the longest token; pages never touched cost nothing. */
    size_t size = (size_t)3 * RESERVE_BASE + 8 * bytes.length;
    char *memory = malloc(size);
    reader->arena->failed |= !memory;
    bool parsed = memory && run_parser(reader, bytes, &(Reserve){memory, size});
    free(memory);
    if (reader->arena->failed)
        reader->problem = "out of memory";
    return parsed && !reader->problem ? reader->root : NULL;
}

Json *json_parse(Arena *arena, Bytes bytes, const char **problem) {
    JsonReader reader = {.arena = arena, .strict = true};
    if (has_lone_surrogate(bytes)) {
        *problem = "a string holds half a surrogate pair";
        return NULL;
    }
    Json *root = parse(&reader, bytes);
    *problem = reader.problem;
    return root;
}

Json *json_parse_reply(Arena *arena, Bytes bytes) {
    return parse(&(JsonReader){.arena = arena}, bytes);
}

static void generate(yajl_gen generator, const Json *value) {
    switch (value ? value->type : JSON_NULL) {
    case JSON_NULL:
        yajl_gen_null(generator);
        break;
    case JSON_BOOL:
        yajl_gen_bool(generator, value->truth);
        break;
    case JSON_NUMBER:
        yajl_gen_number(generator, value->text, strlen(value->text));
        break;
    case JSON_STRING:
        yajl_gen_string(generator, (const unsigned char *)value->text,
                        value->length ? value->length : strlen(value->text));
        break;
    case JSON_ARRAY:
        yajl_gen_array_open(generator);
        JSON_EACH(item, value)
            generate(generator, item);
        yajl_gen_array_close(generator);
        break;
    case JSON_OBJECT:
        yajl_gen_map_open(generator);
        JSON_EACH(member, value) {
            yajl_gen_string(generator, (const unsigned char *)member->key, strlen(member->key));
            generate(generator, member);
        }
        yajl_gen_map_close(generator);
        break;
    }
}

static void print(void *out, const char *data, size_t length) {
    text_add_bytes(out, (Bytes){data, length});
}

/* yajl spreads an empty [] or {} over three lines. */
static void print_pretty(void *context, const char *data, size_t length) {
    Text *out = context;
    size_t end = length == 1 && (*data == ']' || *data == '}') ? out->length : 0;
    while (end && out->data[end - 1] == ' ')
        end--;
    if (end >= 2 && out->data[end - 1] == '\n' && out->data[end - 2] == '\n')
        out->length = end - 2;
    print(out, data, length);
}

static void write_tree(Text *out, const Json *value, bool pretty) {
    max_align_t storage[RESERVE_BASE / sizeof(max_align_t)];
    Reserve reserve = {(char *)storage, sizeof storage};
    yajl_gen generator =
        yajl_gen_alloc(&(yajl_alloc_funcs){reserve_take, reserve_resize, reserve_keep, &reserve});
    yajl_gen_config(generator, yajl_gen_print_callback, pretty ? print_pretty : print, out);
    yajl_gen_config(generator, yajl_gen_beautify, pretty);
    yajl_gen_config(generator, yajl_gen_indent_string, "  ");
    generate(generator, value);
}

void json_write(Text *out, const Json *value) {
    write_tree(out, value, false);
}

void json_write_pretty(Text *out, const Json *value) {
    write_tree(out, value, true);
}

const char *json_encode(Arena *arena, const Json *value) {
    Text out = {.arena = arena};
    json_write(&out, value);
    return text_string(&out);
}
