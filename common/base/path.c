#include "common/base/path.h"

#include "common/base/lists.h"

#include <string.h>

const char *path_clean(Arena *arena, const char *path) {
    bool absolute = *path == '/';
    Strings parts = strings_split(arena, path, '/');
    size_t kept = 0;
    for (size_t i = 0; i < parts.count; i++) {
        const char *part = parts.items[i];
        bool up = text_equals(part, "..");
        if (up && kept && !text_equals(parts.items[kept - 1], ".."))
            kept--;
        else if (*part && !text_equals(part, ".") && !(up && absolute))
            parts.items[kept++] = part;
    }
    parts.count = kept;
    const char *joined = strings_join(arena, &parts, "/");
    if (absolute)
        return arena_format(arena, "/%s", joined);
    return kept ? joined : ".";
}

const char *path_join(Arena *arena, const char *directory, const char *name) {
    if (*name == '/' || !*name)
        return *name ? name : directory;
    bool separated = !*directory || text_ends(directory, "/");
    return arena_format(arena, "%s%s%s", directory, separated ? "" : "/", name);
}

const char *path_under(const char *path, const char *root) {
    const char *rest = text_after(path, root);
    if (!rest || !*rest || !*root || text_equals(root, "/"))
        return rest;
    return *rest == '/' ? rest + 1 : NULL;
}

const char *path_parent(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : arena_slice(arena, path, (size_t)(slash - path));
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
