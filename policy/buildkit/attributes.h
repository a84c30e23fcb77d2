/* BuildKit's maps of strings, changed in place. Keys are exact. */
#pragma once

#include "policy/buildkit/wire.pb-c.h"
#include "policy/judge.h"

typedef struct {
    size_t *count;
    Wire__Attribute ***items;
} Attributes;

#define ATTRIBUTES(message, field) ((Attributes){&(message)->n_##field, &(message)->field})

/* "" for a string that the message leaves out. */
const char *wire_text(const char *text);

/* Sorts the entries, gives each a key and a value, and refuses a repeated key. */
bool attributes_settle(Judge *judge, Attributes attributes);
const char *attributes_get(Attributes attributes, const char *key); /* NULL if absent */
void attributes_remove(Attributes attributes, const char *key);
/* Adds the entry, in order, unless its key is there. It borrows both strings. */
void attributes_default(Arena *arena, Attributes attributes, const char *key, const char *value);
/* Whether the key is there and not one of Go's spellings of false. BuildKit takes "" as true. */
bool attributes_flag(Attributes attributes, const char *key);
/* For a key that no rule knows: refuses it, unless `allow.fields` has it. */
bool attributes_judge_unknown(Judge *judge, const char *what, const char *key);
