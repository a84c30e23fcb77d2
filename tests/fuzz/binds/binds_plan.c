/* Any layout of mounts and sensitive paths: the plan is refused, or no way through its mounts
 * writes a protected path or reads a hidden one.
 *
 * Each line is a letter and paths, one character to a component: `b SOURCE TARGET` and
 * `r SOURCE TARGET` for binds, `v TARGET` for a volume, `p PATH` and `h PATH` for sensitive paths.
 */
#include "common/base/path.h"
#include "policy/mounts/label.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum {
    INPUT_MAX = 256
};

static const char *spell(Arena *arena, const char *top, const char *letters) {
    for (; *letters; letters++)
        top = arena_format(arena, "%s/%c", top, 'a' + (unsigned char)*letters % 3);
    return top;
}

static Protection protection_of(const SensitivePath *paths, const char *path) {
    Protection protection = PROTECT_NONE;
    for (; paths; paths = paths->next)
        if (paths->protection > protection && path_under(path, paths->path))
            protection = paths->protection;
    return protection;
}

static void add_sensitive(Arena *arena, SensitivePath **paths, const char *path,
                          Protection protection) {
    while (*paths && strcmp((*paths)->path, path) < 0)
        paths = &(*paths)->next;
    SensitivePath *entry =
        *paths && text_equals((*paths)->path, path) ? NULL : arena_alloc(arena, sizeof *entry);
    if (!entry)
        return;
    *entry = (SensitivePath){path, protection, SHAPE_DIRECTORY, .next = *paths};
    *paths = entry;
}

static void read_layout(Arena *arena, const char *text, Plan *plan, SensitivePath **paths) {
    Strings lines = strings_split(arena, text, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        Strings words = strings_split(arena, lines.items[i], ' ');
        const char *first = words.count > 1 ? words.items[1] : "";
        char kind = *lines.items[i];
        if ((kind == 'p' || kind == 'h') && *first)
            add_sensitive(arena, paths, spell(arena, "/p", first),
                          kind == 'h' ? PROTECT_HIDDEN : PROTECT_READ_ONLY);
        else if (kind == 'v')
            plan_add(arena, plan,
                     &(Mount){.role = ROLE_VOLUME,
                              .target = spell(arena, "/t", first),
                              .directory = true});
        else if ((kind == 'b' || kind == 'r') && words.count > 2)
            plan_add(arena, plan,
                     &(Mount){.source = "asked",
                              .path = spell(arena, "/p", first),
                              .target = spell(arena, "/t", words.items[2]),
                              .directory = true,
                              .read_only = kind == 'r'});
    }
}

/* The mount that a container sees at @target. */
static const Mount *visible_at(const Plan *plan, const char *target) {
    const Mount *deepest = NULL, *mount;
    LIST_EACH(mount, plan->first)
        if (mount->role <= ROLE_MASK && path_under(target, mount->target) &&
            (!deepest || path_under(mount->target, deepest->target)))
            deepest = mount;
    return deepest;
}

static void check_way(Arena *arena, const Plan *plan, const SensitivePath *paths,
                      const char *target) {
    const Mount *seen = visible_at(plan, target);
    if (seen->role == ROLE_VOLUME || seen->role == ROLE_MASK)
        return;
    Protection protection =
        protection_of(paths, path_join(arena, seen->path, path_under(target, seen->target)));
    REQUIRE(protection == PROTECT_NONE || (protection == PROTECT_READ_ONLY && seen->read_only));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED(arena_deinit) Arena arena = {0};
    const Policy policy = {0};
    const Project project = {.root = "/p"};
    Judge judge = {.arena = &arena, .policy = &policy, .project = &project};
    Plan plan = {0}, decoded;
    SensitivePath *paths = NULL, *entry;
    Mount *mount;
    read_layout(&arena,
                arena_slice(&arena, (const char *)data, size < INPUT_MAX ? size : INPUT_MAX), &plan,
                &paths);
    LIST_EACH(entry, paths)
        entry->protection = protection_of(paths, entry->path);
    LIST_EACH(mount, plan.first)
        if (mount->source &&
            !plan_judge_source(&judge, mount, protection_of(paths, mount->path), true))
            return 0;
    if (!plan_add_guards(&judge, &plan, paths, true))
        return 0;
    LIST_EACH(mount, plan.first) {
        const Mount *other;
        LIST_EACH(other, mount->next)
            REQUIRE(mount_is_asked(other) || other->role > ROLE_MASK || mount->role > ROLE_MASK ||
                    !text_equals(mount->target, other->target));
        LIST_EACH(entry, mount->role == ROLE_BIND ? paths : NULL)
            if (path_under(entry->path, mount->path))
                check_way(&arena, &plan, paths,
                          path_join(&arena, mount->target, path_under(entry->path, mount->path)));
    }
    REQUIRE(plan_suffices(&judge, &plan, &plan, ROLE_GUARD));
    REQUIRE(label_decode(&arena, label_encode(&arena, &plan), &decoded));
    return 0;
}
