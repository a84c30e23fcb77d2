#include "common/system/resolve.h"

#include "common/base/path.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LINKS_MAX = 40
};

Resolved resolve_from(Arena *arena, const char *directory, const char *path) {
    Resolved resolved = {.path = *path == '/' ? "/" : directory};
    size_t entered = 0; /* directories since the start or the last link */
    for (int links = 0; *(path += strspn(path, "/"));) {
        size_t length = strcspn(path, "/");
        const char *name = arena_slice(arena, path, length);
        path += length;
        if (text_equals(name, "..") && entered) {
            strings_add(arena, &resolved.left, resolved.path);
            entered--;
        }
        if (text_equals(name, ".."))
            resolved.path = path_parent(arena, resolved.path);
        if (text_equals(name, ".") || text_equals(name, ".."))
            continue;
        strings_add(arena, &resolved.searched, resolved.path);
        const char *next = path_join(arena, resolved.path, name);
        char target[PATH_MAX];
        ssize_t size = readlink(next, target, sizeof target);
        if (size > 0 && ++links <= LINKS_MAX) {
            strings_add(arena, &resolved.links, next);
            entered = 0;
            path = arena_format(arena, "%.*s/%s", (int)size, target, path);
            resolved.path = target[0] == '/' ? "/" : resolved.path;
            continue;
        }
        if (!resolved.error && (size >= 0 || errno != EINVAL))
            resolved.error = size < 0 ? -errno : -ELOOP;
        resolved.path = next;
        entered++;
    }
    return resolved;
}

Resolved resolve_path(Arena *arena, const char *path) {
    return resolve_from(arena, "/", path);
}

const char *resolve_links(Arena *arena, const char *path) {
    return resolve_path(arena, path).path;
}

bool resolve_same(const char *path, const char *other) {
    struct stat one, two;
    return text_equals(path, other) || (stat(path, &one) == 0 && stat(other, &two) == 0 &&
                                        one.st_dev == two.st_dev && one.st_ino == two.st_ino);
}

bool resolve_passes(const Resolved *resolved, const char *directory) {
    for (size_t i = 0; i < resolved->searched.count; i++)
        if (resolve_same(resolved->searched.items[i], directory))
            return true;
    return false;
}

const char *resolve_holder(Arena *arena, const char *path, const Strings *roots) {
    Resolved resolved = resolve_path(arena, path);
    for (size_t i = 0; i < roots->count; i++)
        if (arena->failed || resolve_same(resolved.path, roots->items[i]) ||
            resolve_passes(&resolved, roots->items[i]))
            return roots->items[i];
    return NULL;
}

Strings resolve_search_path(Arena *arena, const Strings *roots) {
    const char *variable = getenv("PATH");
    Strings all = strings_split(arena, variable ? variable : "/usr/local/bin:/usr/bin:/bin", ':');
    Strings trusted = {0};
    for (size_t i = 0; i < all.count; i++)
        if (*all.items[i] == '/' && !resolve_holder(arena, all.items[i], roots))
            strings_add(arena, &trusted, all.items[i]);
    return trusted;
}

const char *resolve_program(Arena *arena, const Strings *roots, const char *name) {
    Strings directories = resolve_search_path(arena, roots);
    for (size_t i = 0; i < directories.count; i++) {
        const char *program = path_join(arena, directories.items[i], name);
        if (access(program, X_OK) == 0 && !resolve_holder(arena, program, roots))
            return program;
    }
    return NULL;
}
