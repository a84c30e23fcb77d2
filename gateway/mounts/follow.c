#include "gateway/mounts/follow.h"

#include "common/base/path.h"
#include "common/system/files.h"
#include "common/system/resolve.h"
#include "gateway/mounts/beneath.h"

#include <errno.h>
#include <fcntl.h>

enum {
    BYTES_PER_STEP = 4096
};

static void fail(Follower *follower, const char *path, int error) {
    if (follower->error)
        return;
    follower->error = error;
    follower->failed_at = path;
}

/* Git and the agents run as the same user, so they find nothing there either. */
static bool means_nothing_there(int error) {
    return error == -ENOENT || error == -ENOTDIR || error == -EACCES || error == -ELOOP ||
           error == -ENAMETOOLONG || error == -EISDIR || error == -EINVAL || error == -ENXIO;
}

static const char *root_of(const Follower *follower, const char *path) {
    return plan_root_of(follower->sensitive->policy, follower->sensitive->project, path).path;
}

bool follow_is_in_root(const Follower *follower, const char *path) {
    return root_of(follower, path) != NULL;
}

static bool is_below_root(const Follower *follower, const char *path) {
    const char *root = root_of(follower, path);
    return root && !text_equals(root, path);
}

bool follow_spend(Follower *follower, const char *path, size_t steps) {
    follower->steps += steps;
    if (follower->arena->failed)
        fail(follower, path, -ENOMEM);
    if (follower->steps > FOLLOW_STEPS_MAX || follower->places.count > FOLLOW_PLACES_MAX)
        fail(follower, path, -E2BIG);
    return !follower->error;
}

bool follow_is_new(Follower *follower, const char *place) {
    if (follower->error || strings_have(&follower->places, place))
        return false;
    strings_add(follower->arena, &follower->places, place);
    return follow_spend(follower, place, 1);
}

void follow_protect(Follower *follower, const char *path, Shape expected) {
    if (!follow_spend(follower, path, 1) || !follow_is_in_root(follower, path) ||
        sensitive_is_lifted(follower->sensitive, path))
        return;
    SensitivePath *entry = arena_alloc(follower->arena, sizeof *entry);
    if (!entry)
        return;
    bool hidden = sensitive_protection(follower->sensitive, path) == PROTECT_HIDDEN;
    *entry = (SensitivePath){.path = path,
                             .protection = hidden ? PROTECT_HIDDEN : PROTECT_READ_ONLY,
                             .required = expected != SHAPE_ABSENT,
                             .expected = expected,
                             .next = follower->found};
    follower->found = entry;
}

const char *follow_path(Follower *follower, const char *directory, const char *text,
                        Shape expected) {
    if (follower->error)
        return "";
    Resolved resolved = resolve_from(follower->arena, directory, text);
    follow_spend(follower, directory, resolved.searched.count);
    for (size_t i = 0; i < resolved.links.count; i++)
        follow_protect(follower, resolved.links.items[i], SHAPE_FILE);
    /* With a link in the place of such a directory, `..` would lead elsewhere. */
    for (size_t i = 0; i < resolved.left.count; i++)
        if (is_below_root(follower, resolved.left.items[i]))
            follow_protect(follower, resolved.left.items[i], SHAPE_DIRECTORY);
    if (expected != SHAPE_ABSENT || resolved.error != -ENOENT || resolved.links.count)
        follow_protect(follower, resolved.path, expected);
    return resolved.path;
}

bool follow_read(Follower *follower, Arena *scratch, const char *path, Bytes *content) {
    if (!follow_spend(follower, path, 1))
        return false;
    int error = file_read(scratch, AT_FDCWD, path, 0, FOLLOW_FILE_MAX, content);
    if (error && !means_nothing_there(error))
        fail(follower, path, error);
    return !error && follow_spend(follower, path, content->length / BYTES_PER_STEP);
}

bool follow_list(Follower *follower, const char *folder, EntryVisitor *visit, void *data) {
    DIR *listing = follower->error ? NULL : opendir(folder);
    if (!listing && !means_nothing_there(-errno))
        fail(follower, folder, -errno);
    bool whole = listing != NULL;
    for (const struct dirent *entry; whole && (entry = readdir(listing));)
        whole = follow_spend(follower, folder, 1) &&
                (text_among(entry->d_name, ". ..") ||
                 visit(entry->d_name, beneath_entry_shape(listing, entry), data));
    if (listing)
        closedir(listing);
    return whole;
}

typedef struct {
    Arena *arena;
    const char *folder;
    Strings links, folders;
} Contents;

/* These are large, and hold packages, history and whole checkouts rather than settings. CLAUDE.md
 * is only prose, which the sandbox leaves writable too. */
static bool is_skipped(const char *folder, const char *name) {
    return text_among(name, "node_modules .git CLAUDE.md") ||
           (text_equals(name, "worktrees") && text_equals(path_name(folder), ".claude"));
}

static bool note_entry(const char *name, Shape shape, void *data) {
    Contents *contents = data;
    if (shape != SHAPE_FILE && !is_skipped(contents->folder, name))
        strings_add(contents->arena, shape == SHAPE_LINK ? &contents->links : &contents->folders,
                    arena_copy(contents->arena, name));
    return true;
}

static void search(Follower *follower, const char *folder, bool holds_hooks) {
    Contents contents = {follower->arena, folder};
    follow_list(follower, folder, note_entry, &contents);
    for (size_t i = 0; i < contents.links.count; i++) {
        const char *name = contents.links.items[i];
        bool directory = !holds_hooks && names_suggest_directory(name);
        const char *target =
            follow_path(follower, folder, name, directory ? SHAPE_DIRECTORY : SHAPE_FILE);
        if (is_below_root(follower, target) && beneath_shape(target) == SHAPE_DIRECTORY)
            follow_links_in(follower, target, holds_hooks);
    }
    for (size_t i = 0; i < contents.folders.count && is_below_root(follower, folder); i++)
        search(follower, path_join(follower->arena, folder, contents.folders.items[i]),
               holds_hooks);
}

void follow_links_in(Follower *follower, const char *folder, bool holds_hooks) {
    if (!sensitive_is_lifted(follower->sensitive, folder) && follow_is_new(follower, folder))
        search(follower, folder, holds_hooks);
}
