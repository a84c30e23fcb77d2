#include "common/base/json.h"

#include <inttypes.h>
#include <string.h>

bool json_is(const Json *value, JsonType type) {
    return value && value->type == type;
}

bool json_is_empty(const Json *value) {
    if (json_is(value, JSON_NUMBER))
        return strspn(value->text, "-0.") == strcspn(value->text, "eE");
    if (json_is(value, JSON_STRING))
        return !*value->text;
    return !json_is_true(value) && !json_first(value);
}

Json *json_first(const Json *parent) {
    return parent ? parent->first : NULL;
}

size_t json_count(const Json *parent) {
    size_t count = 0;
    JSON_EACH(child, parent)
        count++;
    return count;
}

Json *json_get(const Json *object, const char *key) {
    JSON_EACH(member, json_is(object, JSON_OBJECT) ? object : NULL)
        if (text_equals(member->key, key))
            return member;
    return NULL;
}

Json *json_get_folded(const Json *object, const char *key) {
    JSON_EACH(member, json_is(object, JSON_OBJECT) ? object : NULL)
        if (text_equals_folded(member->key, key))
            return member;
    return NULL;
}

Json *json_follow(const Json *object, const char *const *keys) {
    Json *found = json_get(object, *keys);
    while (*++keys)
        found = json_get(found, *keys);
    return found;
}

const char *json_text_or(const Json *value, const char *fallback) {
    return json_is(value, JSON_STRING) ? value->text : fallback;
}

const char *json_text(const Json *value) {
    return json_text_or(value, NULL);
}

int64_t json_integer_or(const Json *value, int64_t fallback) {
    int64_t number = 0;
    return json_is(value, JSON_NUMBER) && text_to_integer(value->text, &number) ? number : fallback;
}

bool json_is_true(const Json *value) {
    return json_is(value, JSON_BOOL) && value->truth;
}

static Json *new_node(Arena *arena, Json content) {
    Json *node = arena_alloc(arena, sizeof *node);
    if (node)
        *node = content;
    return node;
}

Json *json_new(Arena *arena, JsonType type) {
    const char *text = type == JSON_NUMBER ? "0" : type == JSON_STRING ? "" : NULL;
    return new_node(arena, (Json){.type = type, .text = text});
}

Json *json_new_string(Arena *arena, const char *text) {
    return new_node(arena, (Json){.type = text ? JSON_STRING : JSON_NULL, .text = text});
}

Json *json_new_integer(Arena *arena, int64_t number) {
    const char *digits = arena_format(arena, "%" PRId64, number);
    return new_node(arena, (Json){.type = JSON_NUMBER, .text = digits});
}

Json *json_new_bool(Arena *arena, bool truth) {
    return new_node(arena, (Json){.type = JSON_BOOL, .truth = truth});
}

Json *json_clone(Arena *arena, const Json *value) {
    Json *clone = value ? new_node(arena, *value) : NULL;
    if (!clone)
        return NULL;
    clone->first = clone->last = clone->next = NULL;
    JSON_EACH(child, value)
        json_push(clone, json_clone(arena, child));
    return clone;
}

Json *json_push(Json *parent, Json *value) {
    if (!parent || !value)
        return value;
    value->next = NULL;
    *(parent->last ? &parent->last->next : &parent->first) = value;
    parent->last = value;
    return value;
}

Json *json_set(Json *object, const char *key, Json *value) {
    if (!json_is(object, JSON_OBJECT) || !value)
        return value;
    Json **link = &object->first;
    while (*link && !text_equals((*link)->key, key))
        link = &(*link)->next;
    value->key = key;
    value->next = *link ? (*link)->next : NULL;
    *link = value;
    if (!value->next)
        object->last = value;
    return value;
}

void json_set_string(Arena *arena, Json *object, const char *key, const char *text) {
    json_set(object, key, json_new_string(arena, text));
}

Json *json_ensure(Arena *arena, Json *object, const char *key, JsonType type) {
    Json *member = json_get(object, key);
    return json_is(member, type) ? member : json_set(object, key, json_new(arena, type));
}

void json_filter(Json *parent, bool (*keep)(Json *child, void *data), void *data) {
    if (!parent)
        return;
    parent->last = NULL;
    for (Json **link = &parent->first; *link;) {
        if (keep(*link, data)) {
            parent->last = *link;
            link = &(*link)->next;
        } else {
            *link = (*link)->next;
        }
    }
}

Json *json_detach(Json *parent, Json *child) {
    Json *before = NULL;
    JSON_EACH(member, child ? parent : NULL) {
        if (member == child) {
            *(before ? &before->next : &parent->first) = child->next;
            if (!child->next)
                parent->last = before;
            break;
        }
        before = member;
    }
    return child;
}

Json *json_remove(Json *object, const char *key) {
    return json_detach(object, json_get(object, key));
}
