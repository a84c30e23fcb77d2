/* Namespaces other than the network's. A row's argument lists the modes that only its namespace
 * has. */
#include "policy/fields/checks.h"

#include <string.h>

/* keep-id may choose the IDs that the user has inside. */
static bool are_id_options(Arena *arena, const char *text) {
    Strings options = strings_split(arena, text, ',');
    for (size_t i = 0; i < options.count; i++) {
        Strings parts = strings_split(arena, options.items[i], '=');
        if (parts.count != 2 || !text_among(parts.items[0], "uid gid size") ||
            !text_made_of(parts.items[1], TEXT_DIGITS))
            return false;
    }
    return true;
}

/* @reference says where the ID goes if @detail names a container. */
static bool judge_namespace(Walk *walk, const char *mode, const char *detail, Reference reference) {
    if (text_equals(mode, "container") && *detail) {
        reference.kind = OBJECT_CONTAINER;
        reference.name = detail;
        reference.owner_only = true; /* /proc/PID/root would show a shared container's mounts */
        return walk_refer(walk, reference);
    }
    const char *own_modes = walk->field->argument;
    bool known = !*mode || text_among(mode, "default private") ||
                 (walk_is_libpod(walk) && text_equals(mode, "pod")) ||
                 (own_modes && text_among(mode, own_modes));
    if (known &&
        (!*detail || (text_equals(mode, "keep-id") && are_id_options(walk->arena, detail))))
        return true;
    return field_refuse(walk, RULE_NAMESPACE,
                        arena_format(walk->arena, "%s%s%s", mode, *detail ? ":" : "", detail),
                        "is not a namespace of the container's own; leave it out, or join one of "
                        "this project's containers with container:NAME");
}

bool check_namespace_text(Walk *walk, Json *value) {
    size_t length = strcspn(value->text, ":");
    const char *detail = value->text + length + (value->text[length] == ':');
    return judge_namespace(walk, arena_slice(walk->arena, value->text, length), detail,
                           (Reference){.slot = &value->text, .prefix = "container:"});
}

bool check_namespace_object(Walk *walk, Json *value) {
    Json *detail = json_get(value, "value");
    return judge_namespace(walk, json_text_or(json_get(value, "nsmode"), ""),
                           json_text_or(detail, ""),
                           (Reference){.slot = detail ? &detail->text : NULL});
}
