#include "policy/config/file.h"
#include "policy/config/keys.h"

static Json *show_list(Arena *arena, const Strings *strings) {
    Json *list = json_new(arena, JSON_ARRAY);
    for (size_t i = 0; i < strings->count; i++)
        json_push(list, json_new_string(arena, strings->items[i]));
    return list;
}

static Json *show_roots(Arena *arena, const Policy *policy) {
    Json *list = json_new(arena, JSON_ARRAY);
    for (size_t i = 0; i < policy->extra_root_count; i++) {
        Json *root = json_push(list, json_new(arena, JSON_OBJECT));
        json_set_string(arena, root, "path", policy->extra_roots[i].path);
        json_set(root, "read-only", json_new_bool(arena, policy->extra_roots[i].read_only));
    }
    return list;
}

static Json *show_limit(Arena *arena, Unit unit, int64_t limit) {
    Json *value = json_new_string(arena, value_show_limit(arena, unit, limit));
    if (value && limit && unit != UNIT_BYTES)
        value->type = JSON_NUMBER;
    return value;
}

static Json *show_value(Arena *arena, const Policy *policy, const Key *key) {
    const void *member = (const char *)policy + key->offset;
    switch (key->type) {
    case KEY_SECTION:
        return json_new(arena, JSON_OBJECT);
    case KEY_LIST:
    case KEY_PULL_LIST:
        return show_list(arena, member);
    case KEY_LIMIT:
        return show_limit(arena, key->unit, *(const int64_t *)member);
    case KEY_ROOTS:
        return show_roots(arena, policy);
    case KEY_UNPINNED:
        return json_new_string(arena, policy->recheck_unpinned ? "recheck" : "refuse");
    case KEY_VERSION:
        return json_new_integer(arena, POLICY_VERSION);
    default:
        return NULL;
    }
}

Json *policy_show(Arena *arena, const Policy *policy) {
    Json *shown = json_new(arena, JSON_OBJECT);
    for (const Key *key = policy_keys; key->name; key++) {
        if (key->type == KEY_PROJECTS)
            continue;
        Json *section = json_set(shown, key->name, show_value(arena, policy, key));
        for (const Key *inner = key->keys; inner && inner->name; inner++)
            json_set(section, inner->name, show_value(arena, policy, inner));
    }
    return shown;
}
