#include "policy/project.h"

#include "policy/base/text.h"

#include <inttypes.h>
#include <string.h>

Project project_describe(Arena *arena, const char *root) {
    char *slug = arena_copy(arena, root);
    for (char *slash = slug; (slash = strchr(slash, '/'));)
        *slash = '-';
    const char *id = arena_format(arena, "%016" PRIx64, text_hash(root));
    return (Project){.root = root,
                     .slug = slug,
                     .id = id,
                     .owner_label = arena_format(arena, LABEL_ROOT "=%s", root),
                     .network = arena_format(arena, "magpie-default-%s", id)};
}
