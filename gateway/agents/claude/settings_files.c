#include "gateway/agents/claude/settings_files.h"

#include "common/base/path.h"
#include "common/system/files.h"
#include "gateway/agents/base/agent.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#ifdef __APPLE__
#define MANAGED_DIRECTORY "/Library/Application Support/ClaudeCode"
#else
#define MANAGED_DIRECTORY "/etc/claude-code"
#endif

static bool skip_prefix(Bytes *bytes, const char *prefix) {
    size_t length = strlen(prefix);
    if (bytes->length < length || memcmp(bytes->data, prefix, length) != 0)
        return false;
    *bytes = (Bytes){bytes->data + length, bytes->length - length};
    return true;
}

static bool is_blank(Bytes bytes) {
    for (size_t i = 0; i < bytes.length; i++)
        if (!bytes.data[i] || !strchr(" \t\r\n", bytes.data[i]))
            return false;
    return true;
}

Json *settings_parse(Arena *arena, Bytes bytes, const char **problem) {
    *problem = "out of memory";
    skip_prefix(&bytes, "\xEF\xBB\xBF");
    if (is_blank(bytes))
        return json_new(arena, JSON_OBJECT);
    if (memchr(bytes.data, 0, bytes.length)) {
        *problem = "it holds NUL bytes, as UTF-16 does: save it as UTF-8";
        return NULL;
    }
    Json *content = json_parse(arena, bytes, problem);
    if (!content || json_is(content, JSON_OBJECT))
        return content;
    *problem = "it is not a JSON object";
    return NULL;
}

/* Inside the sandbox, a placeholder is /dev/null. */
static bool is_device(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISCHR(status.st_mode);
}

Json *settings_read(Arena *arena, const char *path, const char **problem) {
    Bytes bytes = bytes_of("");
    int error = file_read(arena, AT_FDCWD, path, 0, SETTINGS_SIZE_MAX, &bytes);
    const char *cause = error == -EFBIG    ? "it is larger than 2 MiB"
                        : error == -EINVAL ? "it is not a regular file"
                                           : strerror(-error);
    bool readable = !error || error == -ENOENT || error == -ENOTDIR || is_device(path);
    Json *content = readable ? settings_parse(arena, bytes, &cause) : NULL;
    if (!content)
        *problem = arena_format(arena, "cannot read Claude Code's settings in %s: %s",
                                text_printable(arena, path), text_printable(arena, cause));
    return content;
}

static const char *directory_from(const char *variable, const char *fallback) {
    const char *value = getenv(variable);
    return text_starts(value, "/") ? value : fallback;
}

static int is_drop_in(const struct dirent *entry) {
    return entry->d_name[0] != '.' && text_ends(entry->d_name, ".json");
}

static void list_managed(Arena *arena, Strings *paths, const char **problem) {
    const char *managed = directory_from("CONTAINER_GATEWAY_MANAGED_SETTINGS", MANAGED_DIRECTORY);
    const char *drop_ins = path_join(arena, managed, "managed-settings.d");
    strings_add(arena, paths, path_join(arena, managed, "managed-settings.json"));
    struct dirent **entries = NULL;
    int count = scandir(drop_ins, &entries, is_drop_in, alphasort);
    if (count < 0 && errno != ENOENT && errno != ENOTDIR)
        *problem = arena_format(arena, "cannot list Claude Code's settings in %s: %s", drop_ins,
                                strerror(errno));
    for (int i = 0; i < count; i++) {
        strings_add(arena, paths, path_join(arena, drop_ins, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
}

bool settings_load(Arena *arena, const char *home, const char *root, Settings *settings,
                   const char **problem) {
    *settings = (Settings){.home = home, .root = root};
    *problem = NULL;
    const char *user = directory_from("CLAUDE_CONFIG_DIR", path_join(arena, home, ".claude"));
    Strings paths = {0};
    strings_add(arena, &paths, path_join(arena, user, "settings.json"));
    strings_add(arena, &paths, path_join(arena, root, ".claude/settings.json"));
    strings_add(arena, &paths, path_join(arena, root, ".claude/settings.local.json"));
    size_t first_managed = paths.count;
    list_managed(arena, &paths, problem);

    SettingsFile **link = &settings->files;
    for (size_t i = 0; i < paths.count; i++) {
        Json *content = settings_read(arena, paths.items[i], problem);
        SettingsFile *file = json_first(content) ? arena_alloc(arena, sizeof *file) : NULL;
        if (!file)
            continue;
        *file = (SettingsFile){paths.items[i], i == 0 ? user : root, content, i >= first_managed};
        *link = file;
        link = &file->next;
    }
    if (arena->failed)
        *problem = "out of memory";
    return !*problem;
}

const char *settings_path(Arena *arena, const Settings *settings, const SettingsFile *file,
                          const char *entry) {
    if (text_equals(entry, "~") || text_starts(entry, "~/"))
        return path_clean(arena, arena_format(arena, "%s%s", settings->home, entry + 1));
    return path_clean(arena, path_join(arena, file->anchor, entry));
}

const Json *settings_value(const Settings *settings, const char **path, const char *section,
                           const char *key) {
    const Json *strongest = NULL;
    for (const SettingsFile *file = settings->files; file; file = file->next) {
        const Json *value = JSON_AT(file->content, section, key);
        if (value && path)
            *path = file->path;
        strongest = value ? value : strongest;
    }
    return strongest;
}
