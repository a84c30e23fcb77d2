#include "policy/buildkit/attributes.h"

#include <stdlib.h>
#include <string.h>

const char *wire_text(const char *text) {
    return text ? text : "";
}

static int by_key(const void *left, const void *right) {
    return strcmp(wire_text((*(Wire__Attribute *const *)left)->key),
                  wire_text((*(Wire__Attribute *const *)right)->key));
}

static void sort(Attributes attributes) {
    if (*attributes.count > 1)
        qsort(*attributes.items, *attributes.count, sizeof(Wire__Attribute *), by_key);
}

bool attributes_settle(Judge *judge, Attributes attributes) {
    Wire__Attribute **items = *attributes.items;
    sort(attributes);
    for (size_t i = 0; i < *attributes.count; i++) {
        items[i]->key = (char *)wire_text(items[i]->key);
        items[i]->value = (char *)wire_text(items[i]->value);
        if (i && text_equals(items[i]->key, items[i - 1]->key))
            return judge_refuse(judge, RULE_AMBIGUOUS_FIELD, "the build option %s is given twice",
                                items[i]->key);
    }
    return true;
}

const char *attributes_get(Attributes attributes, const char *key) {
    for (size_t i = 0; i < *attributes.count; i++)
        if (text_equals((*attributes.items)[i]->key, key))
            return wire_text((*attributes.items)[i]->value);
    return NULL;
}

void attributes_remove(Attributes attributes, const char *key) {
    size_t kept = 0;
    for (size_t i = 0; i < *attributes.count; i++)
        if (!text_equals((*attributes.items)[i]->key, key))
            (*attributes.items)[kept++] = (*attributes.items)[i];
    *attributes.count = kept;
}

void attributes_default(Arena *arena, Attributes attributes, const char *key, const char *value) {
    if (attributes_get(attributes, key))
        return;
    size_t size = *attributes.count * sizeof(Wire__Attribute *);
    Wire__Attribute *item = arena_alloc(arena, sizeof *item);
    Wire__Attribute **items =
        item ? arena_grow(arena, *attributes.items, size, size + sizeof *items) : NULL;
    if (!items)
        return;
    wire__attribute__init(item);
    item->key = (char *)key;
    item->value = (char *)value;
    items[(*attributes.count)++] = item;
    *attributes.items = items;
    sort(attributes);
}

bool attributes_flag(Attributes attributes, const char *key) {
    const char *value = attributes_get(attributes, key);
    return value && (!*value || !text_among(value, "0 f F false False FALSE"));
}

bool attributes_judge_unknown(Judge *judge, const char *what, const char *key) {
    return strings_have(&judge->policy->allow.fields, key) ||
           judge_refuse(judge, RULE_DENIED_BUILD_PARAMETER,
                        "the %s %s is not allowed; leave it out or, if it is harmless, the user "
                        "can add it to allow.fields",
                        what, key);
}
