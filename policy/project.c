#include "policy/project.h"

#include <inttypes.h>
#include <string.h>

Project project_describe(Arena *arena, const char *root) {
    char *slug = arena_copy(arena, root);
    for (char *slash = slug; (slash = strchr(slash, '/'));)
        *slash = '-';
    const char *id = arena_format(arena, "%016" PRIx64, text_hash(root));
    Project project = {.root = root,
                       .slug = slug,
                       .id = id,
                       .network = arena_format(arena, "magpie-default-%s", id),
                       .owner_label = arena_format(arena, LABEL_ROOT "=%s", root)};
    project.owner_filter = project_filter(arena, &project, json_new(arena, JSON_OBJECT));
    return project;
}

const char *project_filter(Arena *arena, const Project *project, Json *filters) {
    json_set(json_ensure(arena, filters, "label", JSON_OBJECT), project->owner_label,
             json_new_bool(arena, true));
    return json_encode(arena, filters);
}
