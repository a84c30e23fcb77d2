#include "policy/fields/schema.h"

#include "policy/fields/allowances.h"

#include <string.h>
#include <strings.h>

const Field *schema_find(const Field *table, const char *key, const char **name) {
    size_t length = strlen(key);
    for (const Field *row = table; row && row->names; row++) {
        const Field *inner =
            row->type == FIELD_INLINE ? schema_find(row->members, key, name) : NULL;
        if (inner)
            return inner;
        for (const char *word = row->names; *word;) {
            size_t word_length = strcspn(word, " ");
            if (word_length == length && strncasecmp(word, key, length) == 0) {
                *name = word;
                return row;
            }
            word += word_length + (word[word_length] == ' ');
        }
    }
    return NULL;
}

static bool has_type(Walk *walk, Json *value, JsonType type) {
    static const char *const names[] = {
        [JSON_BOOL] = "true or false", [JSON_NUMBER] = "a whole number", [JSON_STRING] = "a string",
        [JSON_ARRAY] = "a list",       [JSON_OBJECT] = "an object",
    };
    /* Inside a list or map, Go reads null as the type's zero. */
    if (value->type == JSON_NULL) {
        value->type = type;
        value->text = type == JSON_NUMBER ? "0" : "";
    }
    if (value->type == type && (type != JSON_NUMBER || !strpbrk(value->text, ".eE")))
        return true;
    return judge_refuse(walk->judge, RULE_MALFORMED, "%s has the wrong type; %s is expected there",
                        field_path(walk), names[type]);
}

static bool judge_one(Walk *walk, const Field *field, Json *value) {
    static const JsonType types[] = {[FIELD_BOOL] = JSON_BOOL,
                                     [FIELD_INTEGER] = JSON_NUMBER,
                                     [FIELD_TEXT] = JSON_STRING,
                                     [FIELD_OBJECT] = JSON_OBJECT};
    if (!has_type(walk, value, types[field->type]))
        return false;
    if (field->type == FIELD_OBJECT && !schema_walk(walk, field->members, value))
        return false;
    if (field->words) {
        const char *word = field->shape == SHAPE_MAP ? value->key : value->text;
        if (field->shape == SHAPE_ONE && !*word)
            return field_drop(value);
        if (*word && !text_among(word, field->words))
            return field_refuse(walk, field->rule, word, field->advice);
    }
    walk->field = field;
    return !field->check || field->check(walk, value);
}

static bool judge_shape(Walk *walk, const Field *field, FieldShape shape, Json *value) {
    if (shape == SHAPE_ONE || (shape == SHAPE_ONE_OR_LIST && value->type != JSON_ARRAY))
        return judge_one(walk, field, value);
    bool map = shape == SHAPE_MAP || shape == SHAPE_MAP_OF_LISTS;
    bool nested = shape == SHAPE_MAP_OF_LISTS || shape == SHAPE_LIST_OF_LISTS;
    if (!has_type(walk, value, map ? JSON_OBJECT : JSON_ARRAY))
        return false;
    JSON_EACH(item, value)
        if (!judge_shape(walk, field, nested ? SHAPE_LIST : SHAPE_ONE, item))
            return false;
    field_sweep(value);
    return true;
}

static bool judge_known(Walk *walk, const Field *field, Json *value) {
    if (value->type == JSON_NULL || field->type == FIELD_IGNORED)
        return field_drop(value);
    if (field->type != FIELD_DENIED)
        return judge_shape(walk, field, field->shape, value);
    if (field_is_blank(value))
        return field_drop(value);
    /* Lists and maps are not shown: mount options and variables may hold secrets. */
    return field_refuse(walk, field->rule, field->rule == RULE_ENV_HOST ? NULL : value->text,
                        field->advice);
}

static bool judge_unknown(Walk *walk, Json *value) {
    /* Go folds U+017F to s and U+212A to k, so such a key may name a known field. */
    for (const char *at = value->key; *at; at++)
        if ((unsigned char)*at >= 0x80)
            return field_refuse(walk, RULE_AMBIGUOUS_FIELD, NULL,
                                "is not ASCII, and engines may take it for another field; spell "
                                "it in ASCII");
    const char *path = field_path(walk);
    if (allowance_claim(walk, ALLOW_FIELD, path))
        return true;
    if (!field_is_blank(value))
        return field_refuse(walk, RULE_UNKNOWN_FIELD, NULL,
                            "is not a field that this release can judge; leave it out, or ask the "
                            "user to add it to allow.fields in the policy");
    strings_add(walk->arena, &walk->judge->verdict.dropped, path);
    return field_drop(value);
}

static bool judge_member(Walk *walk, const Field *table, Json *member, Strings *seen) {
    const char *name = NULL;
    const Field *field = schema_find(table, member->key, &name);
    if (!field)
        return judge_unknown(walk, member);
    for (size_t i = 0; i < seen->count; i++)
        if (seen->items[i] == name)
            return field_refuse(walk, RULE_AMBIGUOUS_FIELD, NULL,
                                "is given twice, in different letter case; send it once");
    strings_add(walk->arena, seen, name);
    size_t length = strlen(member->key);
    if (memcmp(member->key, name, length) != 0)
        walk->keys[walk->depth - 1] = member->key = arena_slice(walk->arena, name, length);
    return judge_known(walk, field, member);
}

bool schema_walk(Walk *walk, const Field *table, Json *object) {
    Strings seen = {0};
    JSON_EACH(member, object) {
        walk->keys[walk->depth++] = member->key;
        bool allowed = judge_member(walk, table, member, &seen);
        walk->depth--;
        if (!allowed)
            return false;
    }
    field_sweep(object);
    return true;
}
