/* Holds a body to a field table. */
#pragma once

#include "policy/fields/walk.h"

/* Leaves only the table's fields in @object, none of them null. */
bool schema_walk(Walk *walk, const Field *table, Json *object);
/* The row for @key, or NULL. *@name points at its spelling, which ends at a space or NUL. */
const Field *schema_find(const Field *table, const char *key, const char **name);
