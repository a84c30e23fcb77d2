#include "gateway/binds/placeholders.h"

#include "common/base/path.h"
#include "common/system/files.h"
#include "gateway/binds/beneath.h"
#include "gateway/binds/exclude.h"
#include "gateway/binds/hold.h"
#include "gateway/binds/mountinfo.h"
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
    KIND_FILLED,  /* an empty file that was there, and is emptied again */
    KIND_BALLAST, /* a file that keeps an empty directory from being cleaned away */
    KIND_COUNT
} Kind;

static const char *const kind_names[KIND_COUNT] = {"directory", "file", "filled", "ballast"};

typedef struct Placeholder {
    struct Placeholder *next;
    Kind kind;
    char path[];
} Placeholder;

static const char *content_of(Kind kind, const char *path) {
    return kind == KIND_BALLAST ? "# container-gateway: a placeholder\n*\n"
                                : names_placeholder_content(path_name(path));
}

static Placeholder *find(const Binds *binds, const char *path) {
    Placeholder *placeholder = binds->placeholders;
    while (placeholder && !text_equals(placeholder->path, path))
        placeholder = placeholder->next;
    return placeholder;
}

static int remember(Binds *binds, Kind kind, const char *path) {
    Placeholder *placeholder = find(binds, path);
    size_t size = strlen(path) + 1;
    if (!placeholder) {
        if (!(placeholder = malloc(sizeof *placeholder + size)))
            return -ENOMEM;
        memcpy(placeholder->path, path, size);
        placeholder->next = binds->placeholders;
        binds->placeholders = placeholder;
    }
    placeholder->kind = kind;
    return 0;
}

static void add_line(Text *text, const Binds *binds, Kind kind, const char *path) {
    Json *line = json_new(text->arena, JSON_OBJECT);
    json_set(line, "version", json_new_integer(text->arena, LEDGER_VERSION));
    json_set(line, "engines", json_new_integer(text->arena, binds->placeholder_engines));
    json_set_string(text->arena, line, "kind", kind_names[kind]);
    json_set_string(text->arena, line, "path", path);
    text_add_char(text, '\n'); /* first, to end a line that a full disk cut short */
    json_write(text, line);
}

/* Not synced: it has to outlast this process, and after a power cut no container runs. */
static int enter_in_ledger(Binds *binds, Kind kind, const char *path) {
    SCOPED(arena_deinit) Arena arena = {0};
    Text line = {.arena = &arena};
    add_line(&line, binds, kind, path);
    SCOPED(file_close)
    int fd = open(binds->ledger, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    int error = fd < 0 ? -errno : arena.failed ? -ENOMEM : file_write_all(fd, text_bytes(&line));
    return error ? error : remember(binds, kind, path);
}

static void add_oldest_first(Text *text, const Binds *binds, const Placeholder *placeholder) {
    if (!placeholder)
        return;
    add_oldest_first(text, binds, placeholder->next);
    add_line(text, binds, placeholder->kind, placeholder->path);
}

static void rewrite_ledger(Binds *binds) {
    SCOPED(arena_deinit) Arena arena = {0};
    Text text = {.arena = &arena};
    add_oldest_first(&text, binds, binds->placeholders);
    if (!binds->placeholders) {
        binds->placeholder_engines = 0;
        unlink(binds->ledger);
    } else if (!arena.failed) {
        file_replace(AT_FDCWD, binds->ledger, text_bytes(&text), 0600);
    }
}

void placeholders_load(Binds *binds) {
    SCOPED(arena_deinit) Arena arena = {0};
    Bytes content;
    if (file_read(&arena, AT_FDCWD, binds->ledger, O_NOFOLLOW, LEDGER_MAX, &content) < 0)
        return;
    Strings lines = strings_split(&arena, content.data, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        const Json *line = json_parse_reply(&arena, bytes_of(lines.items[i]));
        const char *path = json_text(json_get(line, "path"));
        if (json_integer_or(json_get(line, "version"), 0) != LEDGER_VERSION || !path)
            continue;
        binds->placeholder_engines |= (unsigned)json_integer_or(json_get(line, "engines"), 0);
        for (Kind kind = 0; kind < KIND_COUNT; kind++)
            if (text_equals(json_text(json_get(line, "kind")), kind_names[kind]))
                remember(binds, kind, path);
    }
}

static int make(Binds *binds, Kind kind, const char *path, bool lasting) {
    SCOPED(arena_deinit) Arena arena = {0};
    const char *parent = path_parent(&arena, path), *name = path_name(path);
    int error =
        beneath_shape(parent) == SHAPE_ABSENT ? make(binds, KIND_DIRECTORY, parent, lasting) : 0;
    SCOPED(file_close) int directory = error ? error : beneath_open_parent(path);
    if (directory < 0)
        return directory;
    if (!lasting && (error = enter_in_ledger(binds, kind, path)))
        return error;
    Keeper *keeper = binds->gateway->keeper;
    if (kind == KIND_DIRECTORY)
        return keeper_make_directory(keeper, directory, name, 0755);
    if (kind == KIND_FILE)
        exclude_add(binds->gateway->project.root, path);
    return keeper_make_file(keeper, directory, name, content_of(kind, path), 0644);
}

/* A placeholder that a container is to write in is the user's directory from now on. */
static void disown(Binds *binds, const char *path) {
    for (Placeholder **link = &binds->placeholders, *placeholder; (placeholder = *link);
         link = &placeholder->next) {
        if (placeholder->kind == KIND_DIRECTORY && text_equals(placeholder->path, path)) {
            *link = placeholder->next;
            free(placeholder);
            rewrite_ledger(binds);
            return;
        }
    }
}

int placeholders_make_source(Binds *binds, const Mount *bind) {
    SCOPED(task_unlock) TaskLock *held = task_lock(&binds->placeholder_lock);
    const char *path = bind->path;
    if (!bind->read_only)
        disown(binds, path);
    int error = beneath_shape(path) == SHAPE_ABSENT ? make(binds, KIND_DIRECTORY, path, true) : 0;
    return error == -EEXIST ? 0 : error;
}

/* In place, so that whatever is mounted on the file stays. */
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

static bool is_sandboxes(const char *path) {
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

/* The sandbox removes its own placeholders after each command, unless they hold something. They
 * are not replaced, which would drop the guard that the sandbox has on them. */
static int adopt(Binds *binds, const char *path) {
    SCOPED(arena_deinit) Arena arena = {0};
    struct stat status;
    if (lstat(path, &status) < 0)
        return -errno;
    if (beneath_is_sandbox_placeholder(&status)) {
        int error = enter_in_ledger(binds, is_sandboxes(path) ? KIND_FILE : KIND_FILLED, path);
        if (!error)
            exclude_add(binds->gateway->project.root, path);
        return error ? error : overwrite(path, content_of(KIND_FILE, path));
    }
    if (!S_ISDIR(status.st_mode) || find(binds, path) || !is_empty_directory(path))
        return 0;
    bool doomed = is_sandboxes(path);
    int error = doomed ? enter_in_ledger(binds, KIND_DIRECTORY, path) : 0;
    if (!error)
        error = make(binds, KIND_BALLAST, path_join(&arena, path, ".gitignore"), false);
    return doomed ? error : 0;
}

int placeholders_provide(Binds *binds, EngineKind kind, const Mount *mount) {
    SCOPED(task_unlock) TaskLock *held = task_lock(&binds->placeholder_lock);
    int error = 0;
    bool known = binds->placeholder_engines & 1U << kind;
    binds->placeholder_engines |= 1U << kind;
    if (!known && binds->placeholders)
        error = enter_in_ledger(binds, binds->placeholders->kind, binds->placeholders->path);
    Shape shape = beneath_shape(mount->path);
    if (error || shape == SHAPE_LINK || shape == SHAPE_UNREADABLE)
        return error;
    if (shape == SHAPE_ABSENT)
        return make(binds, mount->directory ? KIND_DIRECTORY : KIND_FILE, mount->path, false);
    return mount->required && mount_is_guard(mount) ? adopt(binds, mount->path) : 0;
}

/* What it stands for: ballast goes with its directory. */
static const char *subject_of(Arena *arena, const Placeholder *placeholder) {
    return placeholder->kind == KIND_BALLAST ? path_parent(arena, placeholder->path)
                                             : placeholder->path;
}

static bool is_needed(const Binds *binds, const char *path) {
    const Hold *hold;
    const Mount *mount;
    LIST_EACH(hold, binds->holds)
        LIST_EACH(mount, hold->plan.first)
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

static void withdraw(Binds *binds, Arena *arena, const Placeholder *placeholder) {
    const char *path = placeholder->path, *name = path_name(path);
    SCOPED(file_close) int directory = beneath_open_parent(path);
    Bytes content;
    if (directory >= 0 && placeholder->kind == KIND_DIRECTORY) {
        keeper_remove(binds->gateway->keeper, directory, name, AT_REMOVEDIR);
    } else if (directory >= 0 &&
               file_read(arena, directory, name, O_NOFOLLOW, CONTENT_MAX, &content) == 0 &&
               (!content.length ||
                (content.length == strlen(content.data) &&
                 text_equals(content.data, content_of(placeholder->kind, path))))) {
        if (placeholder->kind == KIND_FILLED)
            overwrite(path, "");
        else
            keeper_remove(binds->gateway->keeper, directory, name, 0);
    }
    if (placeholder->kind == KIND_FILE || placeholder->kind == KIND_FILLED)
        exclude_remove(binds->gateway->project.root, path);
}

static void release_later(void *data) {
    Binds *binds = data;
    task_sleep(RETRY_MS);
    binds->release_pending = false;
    placeholders_release(binds);
}

void placeholders_release(Binds *binds) {
    SCOPED(task_unlock) TaskLock *held = task_lock(&binds->placeholder_lock);
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        if ((binds->placeholder_engines & 1U << kind) && !binds->reconciled[kind])
            return;
    SCOPED(arena_deinit) Arena arena = {0};
    Strings sandboxed = {0};
    bool looked = false, known = false, changed = false, waiting = false;
    for (Placeholder **link = &binds->placeholders, *placeholder; (placeholder = *link);) {
        const char *subject = subject_of(&arena, placeholder);
        bool needed = is_needed(binds, subject);
        if (!needed && !looked) {
            known = mountinfo_of_sandboxes(&arena, &sandboxed);
            looked = true;
            needed = is_needed(binds, subject); /* a hold may have begun during that wait */
        }
        if (needed || !known || arena.failed || any_under(&sandboxed, subject)) {
            waiting |= !needed;
            link = &placeholder->next;
            continue;
        }
        withdraw(binds, &arena, placeholder);
        *link = placeholder->next;
        free(placeholder);
        changed = true;
    }
    if (changed)
        rewrite_ledger(binds);
    if (waiting && !binds->release_pending) {
        binds->release_pending = true;
        if (task_start(release_later, binds) < 0)
            binds->release_pending = false;
    }
}
