/* Podman fills a new tmpfs with a copy of what lies beneath it. Over a bind, that would be the
 * host's files, hidden ones included, so there it starts empty as on Docker. */
#include "common/base/path.h"
#include "policy/fields/checks.h"

#include <inttypes.h>

static bool may_cover_bind(Walk *walk, const char *target, bool inherits_binds) {
    const char *clean = path_clean(walk->arena, target);
    const Bind *bind = NULL;
    LIST_EACH(bind, walk->findings->binds)
        if (path_under(clean, bind->target))
            return true;
    /* Podman hands the options of this one to the runtime unread. */
    return inherits_binds && !text_equals(clean, "/dev");
}

static bool is_kept_option(Json *option, void *data) {
    (void)data;
    return !text_among(option->text, "tmpcopyup notmpcopyup") && *option->text;
}

static void forbid_copy(Arena *arena, Json *options) {
    json_filter(options, is_kept_option, NULL);
    json_push(options, json_new_string(arena, "notmpcopyup"));
}

static const char *without_copy(Arena *arena, const char *text) {
    Strings parts = strings_split(arena, text, ','), kept = {0};
    Json *options = json_new(arena, JSON_ARRAY);
    for (size_t i = 0; i < parts.count; i++)
        json_push(options, json_new_string(arena, parts.items[i]));
    forbid_copy(arena, options);
    JSON_EACH(option, options)
        strings_add(arena, &kept, option->text);
    return strings_join(arena, &kept, ",");
}

/* An element of Mounts cannot carry the option, so it moves to Tmpfs. */
static void move_to_tmpfs(Arena *arena, Json *settings, Json *mount, const char *target) {
    int64_t size = json_integer_or(JSON_AT(mount, "TmpfsOptions", "SizeBytes"), 0);
    int64_t mode = json_integer_or(JSON_AT(mount, "TmpfsOptions", "Mode"), 0);
    Text options = {.arena = arena};
    text_add(&options, json_is_true(json_get(mount, "ReadOnly")) ? "ro" : "rw");
    if (size > 0)
        text_add_format(&options, ",size=%" PRId64, size);
    if (mode > 0)
        text_add_format(&options, ",mode=%" PRIo64, (uint64_t)mode);
    json_set_string(arena, json_ensure(arena, settings, "Tmpfs", JSON_OBJECT), target,
                    text_string(&options));
    field_drop(mount);
}

void finish_tmpfs(Walk *walk, bool inherits_binds) {
    if (!walk_on_podman(walk))
        return;
    Json *settings = walk_host_settings(walk);
    Json *mounts = json_get(settings, walk_spell(walk, "Mounts", "mounts"));
    JSON_EACH(mount, mounts) {
        const char *target =
            json_text_or(json_get(mount, walk_spell(walk, "Target", "destination")), "");
        if (!text_equals(json_text(json_get_folded(mount, "type")), "tmpfs") ||
            !may_cover_bind(walk, target, inherits_binds))
            continue;
        if (walk_is_libpod(walk))
            forbid_copy(walk->arena, json_ensure(walk->arena, mount, "options", JSON_ARRAY));
        else
            move_to_tmpfs(walk->arena, settings, mount, target);
    }
    field_sweep(mounts);
    JSON_EACH(entry, walk_is_libpod(walk) ? NULL : json_get(settings, "Tmpfs"))
        if (may_cover_bind(walk, entry->key, inherits_binds))
            entry->text = without_copy(walk->arena, entry->text);
}
