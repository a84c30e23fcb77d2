/* Prints the served routes as JSON, with their query keys and body fields, for test_api_tables.py.
 */
#include "policy/fields/tables.h"

#include <stdio.h>

/* A field's value is its members, or null if what lies inside it is not classed field by field. */
static void add_fields(Arena *arena, Json *object, const Field *table) {
    for (const Field *row = table; row && row->names; row++) {
        if (row->type == FIELD_INLINE) {
            add_fields(arena, object, row->members);
            continue;
        }
        Strings names = strings_split(arena, row->names, ' ');
        for (size_t i = 0; i < names.count; i++) {
            bool nested = row->type == FIELD_OBJECT;
            Json *members = json_new(arena, nested ? JSON_OBJECT : JSON_NULL);
            add_fields(arena, json_set(object, text_lower(arena, names.items[i]), members),
                       nested ? row->members : NULL);
        }
    }
}

static Json *describe(Arena *arena, const Route *route) {
    Json *row = json_new(arena, JSON_OBJECT);
    json_set_string(arena, row, "methods", route->methods);
    json_set_string(arena, row, "path", route->path);
    json_set(row, "served", json_new_bool(arena, route->action != ACTION_DENY));
    json_set(row, "libpod_only", json_new_bool(arena, route->flags & ROUTE_LIBPOD_ONLY));
    Json *docker = json_ensure(arena, row, "docker_keys", JSON_ARRAY);
    Json *podman = json_ensure(arena, row, "podman_keys", JSON_ARRAY);
    for (const QueryKey *key = route->query; key && key->name; key++) {
        if (key->readers == EVERY_ENGINE || (key->readers & DOCKER_API))
            json_push(docker, json_new_string(arena, key->name));
        if (key->readers == EVERY_ENGINE || (key->readers & PODMAN_APIS))
            json_push(podman, json_new_string(arena, text_lower(arena, key->name)));
    }
    add_fields(arena, json_ensure(arena, row, "docker_body", JSON_OBJECT),
               body_fields(route->body, DIALECT_DOCKER));
    add_fields(arena, json_ensure(arena, row, "libpod_body", JSON_OBJECT),
               body_fields(route->body, DIALECT_LIBPOD));
    return row;
}

int main(void) {
    SCOPED(arena_deinit) Arena arena = {0};
    Json *rows = json_new(&arena, JSON_ARRAY);
    for (const Route *const *table = route_tables; *table; table++)
        for (const Route *route = *table; route->path; route++)
            json_push(rows, describe(&arena, route));
    return puts(json_encode(&arena, rows)) < 0 || arena.failed;
}
