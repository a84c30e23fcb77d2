#include "gateway/mounts/placeholders.h"

#include "common/base/path.h"
#include "common/system/files.h"
#include "gateway/mounts/beneath.h"
#include "gateway/mounts/exclude.h"
#include "gateway/mounts/mountinfo.h"
#include "gateway/state/keeper.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LEDGER_VERSION = 1,
    LEDGER_MAX = 16 * 1024 * 1024,
    CONTENT_MAX = 1024,
    RETRY_MS = 1000
};

typedef enum {
    KIND_DIRECTORY,
    KIND_FILE,
    KIND_FILLED,    /* an empty file that was there, and is emptied again */
    KIND_KEEP_FILE, /* a .gitignore that keeps the sandbox from removing an empty directory */
    KIND_COUNT
} Kind;

/* As the ledger spells them. */
static const char *const kind_names[KIND_COUNT] = {"directory", "file", "filled", "ballast"};

typedef struct Placeholder {
    struct Placeholder *next;
    Kind kind;
    char path[];
} Placeholder;

static const char *content_of(Kind kind, const char *path) {
    return kind == KIND_KEEP_FILE ? "# container-gateway: a placeholder\n*\n"
                                  : names_placeholder_content(path_name(path));
}

static Placeholder *find(const Mounts *mounts, const char *path) {
    Placeholder *placeholder = mounts->placeholders;
    while (placeholder && !text_equals(placeholder->path, path))
        placeholder = placeholder->next;
    return placeholder;
}

static int remember(Mounts *mounts, Kind kind, const char *path) {
    Placeholder *placeholder = find(mounts, path);
    size_t size = strlen(path) + 1;
    if (!placeholder) {
        if (!(placeholder = malloc(sizeof *placeholder + size)))
            return -ENOMEM;
        memcpy(placeholder->path, path, size);
        placeholder->next = mounts->placeholders;
        mounts->placeholders = placeholder;
    }
    placeholder->kind = kind;
    return 0;
}

static void add_line(Text *text, const Mounts *mounts, Kind kind, const char *path) {
    Json *line = json_new(text->arena, JSON_OBJECT);
    json_set(line, "version", json_new_integer(text->arena, LEDGER_VERSION));
    json_set(line, "engines", json_new_integer(text->arena, mounts->placeholder_engines));
    json_set_string(text->arena, line, "kind", kind_names[kind]);
    json_set_string(text->arena, line, "path", path);
    text_add_char(text, '\n'); /* first, to end a line that a full disk cut short */
    json_write(text, line);
}

/* The ledger is not synced. It only has to outlast this process: after a power cut no container
 * runs. */
static int enter_in_ledger(Mounts *mounts, Kind kind, const char *path) {
    SCOPED(arena_deinit) Arena arena = {0};
    Text line = {.arena = &arena};
    add_line(&line, mounts, kind, path);
    SCOPED(file_close)
    int fd = open(mounts->ledger, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    int error = fd < 0 ? -errno : arena.failed ? -ENOMEM : file_write_all(fd, text_bytes(&line));
    return error ? error : remember(mounts, kind, path);
}

static void add_oldest_first(Text *text, const Mounts *mounts, const Placeholder *placeholder) {
    if (!placeholder)
        return;
    add_oldest_first(text, mounts, placeholder->next);
    add_line(text, mounts, placeholder->kind, placeholder->path);
}

static void rewrite_ledger(Mounts *mounts) {
    SCOPED(arena_deinit) Arena arena = {0};
    Text text = {.arena = &arena};
    add_oldest_first(&text, mounts, mounts->placeholders);
    if (!mounts->placeholders) {
        mounts->placeholder_engines = 0;
        unlink(mounts->ledger);
    } else if (!arena.failed) {
        file_replace(AT_FDCWD, mounts->ledger, text_bytes(&text), 0600);
    }
}

void placeholders_load(Mounts *mounts) {
    SCOPED(arena_deinit) Arena arena = {0};
    Bytes content;
    if (file_read(&arena, AT_FDCWD, mounts->ledger, O_NOFOLLOW, LEDGER_MAX, &content) < 0)
        return;
    Strings lines = strings_split(&arena, content.data, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        const Json *line = json_parse_reply(&arena, bytes_of(lines.items[i]));
        const char *path = json_text(json_get(line, "path"));
        if (json_integer_or(json_get(line, "version"), 0) != LEDGER_VERSION || !path)
            continue;
        mounts->placeholder_engines |= (unsigned)json_integer_or(json_get(line, "engines"), 0);
        for (Kind kind = 0; kind < KIND_COUNT; kind++)
            if (text_equals(json_text(json_get(line, "kind")), kind_names[kind]))
                remember(mounts, kind, path);
    }
}

static int make(Mounts *mounts, Kind kind, const char *path, bool permanent) {
    SCOPED(arena_deinit) Arena arena = {0};
    const char *parent = path_parent(&arena, path), *name = path_name(path);
    int error =
        beneath_shape(parent) == SHAPE_ABSENT ? make(mounts, KIND_DIRECTORY, parent, permanent) : 0;
    SCOPED(file_close) int directory = error ? error : beneath_open_parent(path);
    if (directory < 0)
        return directory;
    if (!permanent && (error = enter_in_ledger(mounts, kind, path)))
        return error;
    Keeper *keeper = mounts->gateway->keeper;
    if (kind == KIND_DIRECTORY)
        return keeper_make_directory(keeper, directory, name, 0755);
    if (kind == KIND_FILE)
        exclude_add(mounts->gateway->project.root, path);
    return keeper_make_file(keeper, directory, name, content_of(kind, path), 0644);
}

/* Once a container may write in a placeholder directory, it is the user's and must not be
 * removed. */
static void forget_directory(Mounts *mounts, const char *path) {
    for (Placeholder **link = &mounts->placeholders, *placeholder; (placeholder = *link);
         link = &placeholder->next) {
        if (placeholder->kind == KIND_DIRECTORY && text_equals(placeholder->path, path)) {
            *link = placeholder->next;
            free(placeholder);
            rewrite_ledger(mounts);
            return;
        }
    }
}

int placeholders_make_source(Mounts *mounts, const Mount *bind) {
    SCOPED(task_unlock) TaskLock *held = task_lock(&mounts->placeholder_lock);
    const char *path = bind->path;
    if (!bind->read_only)
        forget_directory(mounts, path);
    int error = beneath_shape(path) == SHAPE_ABSENT ? make(mounts, KIND_DIRECTORY, path, true) : 0;
    return error == -EEXIST ? 0 : error;
}

/* Writes in place, since replacing the file would detach whatever is mounted on it. */
static int overwrite(const char *path, const char *content) {
    SCOPED(file_close) int reader = beneath_open_file(path, O_RDONLY);
    struct stat status;
    if (reader < 0)
        return reader;
    if (fstat(reader, &status) < 0 || fchmod(reader, (status.st_mode & 0777) | S_IWUSR) < 0)
        return -errno;
    SCOPED(file_close) int writer = beneath_open_file(path, O_WRONLY);
    int error = writer < 0                 ? writer
                : ftruncate(writer, 0) < 0 ? -errno
                                           : file_write_all(writer, bytes_of(content));
    fchmod(reader, status.st_mode & 0777);
    return error;
}

static bool is_mounted_by_sandbox(const char *path) {
    SCOPED(arena_deinit) Arena arena = {0};
    Strings points;
    return mountinfo_of_sandboxes(&arena, &points) && strings_have(&points, path);
}

static bool is_empty_directory(const char *path) {
    DIR *listing = opendir(path);
    int count = 0;
    while (listing && count < 3 && readdir(listing))
        count++;
    if (listing)
        closedir(listing);
    return count == 2;
}

/* The sandbox makes placeholders too, and removes them after each command unless they hold
 * something. So this puts content into one. Replacing it would drop the guard that the sandbox has
 * on it. */
static int adopt(Mounts *mounts, const char *path) {
    SCOPED(arena_deinit) Arena arena = {0};
    struct stat status;
    if (lstat(path, &status) < 0)
        return -errno;
    if (beneath_is_sandbox_placeholder(&status)) {
        int error =
            enter_in_ledger(mounts, is_mounted_by_sandbox(path) ? KIND_FILE : KIND_FILLED, path);
        if (!error)
            exclude_add(mounts->gateway->project.root, path);
        return error ? error : overwrite(path, content_of(KIND_FILE, path));
    }
    if (!S_ISDIR(status.st_mode) || find(mounts, path) || !is_empty_directory(path))
        return 0;
    bool sandbox_made = is_mounted_by_sandbox(path);
    int error = sandbox_made ? enter_in_ledger(mounts, KIND_DIRECTORY, path) : 0;
    if (!error)
        error = make(mounts, KIND_KEEP_FILE, path_join(&arena, path, ".gitignore"), false);
    return sandbox_made ? error : 0;
}

int placeholders_provide(Mounts *mounts, EngineKind kind, const Mount *mount) {
    SCOPED(task_unlock) TaskLock *held = task_lock(&mounts->placeholder_lock);
    int error = 0;
    bool known = mounts->placeholder_engines & 1U << kind;
    mounts->placeholder_engines |= 1U << kind;
    if (!known && mounts->placeholders)
        error = enter_in_ledger(mounts, mounts->placeholders->kind, mounts->placeholders->path);
    Shape shape = beneath_shape(mount->path);
    if (error || shape == SHAPE_LINK || shape == SHAPE_UNREADABLE)
        return error;
    if (shape == SHAPE_ABSENT)
        return make(mounts, mount->directory ? KIND_DIRECTORY : KIND_FILE, mount->path, false);
    return mount->required && mount_is_guard(mount) ? adopt(mounts, mount->path) : 0;
}

/* The path whose guard needs @placeholder. A keep file is needed as long as its directory is. */
static const char *protected_path_of(Arena *arena, const Placeholder *placeholder) {
    return placeholder->kind == KIND_KEEP_FILE ? path_parent(arena, placeholder->path)
                                               : placeholder->path;
}

static bool is_needed(const Mounts *mounts, const char *path) {
    const PlanInUse *use;
    const Mount *mount;
    LIST_EACH(use, mounts->plans_in_use)
        LIST_EACH(mount, use->plan->first)
            if ((mount->role == ROLE_BIND || !mount_is_asked(mount)) &&
                path_under(mount->path, path))
                return true;
    return false;
}

static bool any_under(const Strings *points, const char *path) {
    for (size_t i = 0; i < points->count; i++)
        if (path_under(points->items[i], path))
            return true;
    return false;
}

static void remove_placeholder(Mounts *mounts, Arena *arena, const Placeholder *placeholder) {
    const char *path = placeholder->path, *name = path_name(path);
    SCOPED(file_close) int directory = beneath_open_parent(path);
    Bytes content;
    if (directory >= 0 && placeholder->kind == KIND_DIRECTORY) {
        keeper_remove(mounts->gateway->keeper, directory, name, AT_REMOVEDIR);
    } else if (directory >= 0 &&
               file_read(arena, directory, name, O_NOFOLLOW, CONTENT_MAX, &content) == 0 &&
               (!content.length ||
                (content.length == strlen(content.data) &&
                 text_equals(content.data, content_of(placeholder->kind, path))))) {
        if (placeholder->kind == KIND_FILLED)
            overwrite(path, "");
        else
            keeper_remove(mounts->gateway->keeper, directory, name, 0);
    }
    if (placeholder->kind == KIND_FILE || placeholder->kind == KIND_FILLED)
        exclude_remove(mounts->gateway->project.root, path);
}

static void release_later(void *data) {
    Mounts *mounts = data;
    task_sleep(RETRY_MS);
    mounts->release_pending = false;
    placeholders_release(mounts);
}

void placeholders_release(Mounts *mounts) {
    SCOPED(task_unlock) TaskLock *held = task_lock(&mounts->placeholder_lock);
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        if ((mounts->placeholder_engines & 1U << kind) && !mounts->reconciled[kind])
            return;
    SCOPED(arena_deinit) Arena arena = {0};
    Strings sandboxed = {0};
    bool looked = false, known = false, changed = false, waiting = false;
    for (Placeholder **link = &mounts->placeholders, *placeholder; (placeholder = *link);) {
        const char *protected = protected_path_of(&arena, placeholder);
        bool needed = is_needed(mounts, protected);
        if (!needed && !looked) {
            known = mountinfo_of_sandboxes(&arena, &sandboxed);
            looked = true;
            needed = is_needed(mounts, protected); /* a hold may have begun during that wait */
        }
        if (needed || !known || arena.failed || any_under(&sandboxed, protected)) {
            waiting |= !needed;
            link = &placeholder->next;
            continue;
        }
        remove_placeholder(mounts, &arena, placeholder);
        *link = placeholder->next;
        free(placeholder);
        changed = true;
    }
    if (changed)
        rewrite_ledger(mounts);
    if (waiting && !mounts->release_pending) {
        mounts->release_pending = true;
        if (task_start(release_later, mounts) < 0)
            mounts->release_pending = false;
    }
}
