#include "gateway/agents/claude/lint.h"

#include "backends/backends.h"
#include "common/base/path.h"
#include "gateway/state/paths.h"

#include <string.h>

typedef struct {
    Arena *arena;
    const Settings *settings;
    const SettingsFile *file;
    const Denials *denials;
    const Strings *engine_sockets, *own_sockets;
    Strings findings;
} Lint;

static void find(Lint *lint, const char *setting, const char *value, const char *effect) {
    strings_add(lint->arena, &lint->findings,
                arena_format(lint->arena, "%s has \"%s\" in %s, which %s", lint->file->path, value,
                             setting, effect));
}

static void lint_socket(Lint *lint, const char *entry) {
    const char *path = settings_path(lint->arena, lint->settings, lint->file, entry);
    if (text_ends(path_parent(lint->arena, path), "/" RUN_DIRECTORY))
        return;
    bool exposes =
        backends_guess_from_socket(path) != ENGINE_KINDS && !strings_have(lint->own_sockets, path);
    for (size_t i = 0; i < lint->engine_sockets->count; i++)
        exposes |= path_under(lint->engine_sockets->items[i], path) != NULL;
    if (exposes)
        find(lint, "allowUnixSockets", entry, "opens an engine's own socket");
}

/* Hiding the socket alone is not enough: it becomes visible when the engine makes it anew. */
static void lint_all_sockets(Lint *lint) {
    for (size_t i = 0; i < lint->engine_sockets->count; i++) {
        const char *socket = lint->engine_sockets->items[i];
        if (!denials_hide(lint->denials, path_parent(lint->arena, socket)))
            find(lint, "sandbox.network", "allowAllUnixSockets",
                 arena_format(lint->arena, "opens the engine at %s", socket));
    }
}

static void lint_command(Lint *lint, const char *entry) {
    const char *start = entry + strspn(entry, " ");
    if (text_starts(start, "sudo "))
        start += strlen("sudo ");
    const char *program = path_name(arena_slice(lint->arena, start, strcspn(start, " :*")));
    if (text_among(program, "docker podman docker-compose podman-compose podman-remote"))
        find(lint, "excludedCommands", entry, "runs it outside the sandbox");
}

static void lint_read(Lint *lint, const char *setting, const char *entry, const char *pattern) {
    Arena *arena = lint->arena;
    const char *docker = path_join(arena, lint->settings->home, ".docker");
    const char *path = settings_path(arena, lint->settings, lint->file, pattern);
    while (text_among(path_name(path), "* **"))
        path = path_parent(arena, path);
    if (text_equals(path, docker) &&
        !denials_hide(lint->denials, path_join(arena, docker, "config.json")))
        find(lint, setting, entry, "shows the registry credentials in ~/.docker");
}

static void lint_file(Lint *lint) {
    const Json *content = lint->file->content, *sandbox = json_get(content, "sandbox");
    JSON_EACH(entry, JSON_AT(sandbox, "network", "allowUnixSockets"))
        if (json_text(entry))
            lint_socket(lint, entry->text);
    JSON_EACH(entry, json_get(sandbox, "excludedCommands"))
        if (json_text(entry))
            lint_command(lint, entry->text);
    JSON_EACH(entry, JSON_AT(sandbox, "filesystem", "allowRead"))
        if (json_text(entry))
            lint_read(lint, "allowRead", entry->text, entry->text);
    JSON_EACH(entry, JSON_AT(content, "permissions", "allow")) {
        const char *rest = text_after(json_text(entry), "Read(");
        if (text_ends(rest, ")"))
            lint_read(lint, "permissions.allow", entry->text,
                      arena_slice(lint->arena, rest, strlen(rest) - 1));
    }
}

Strings lint_settings(Arena *arena, const Settings *settings, const Denials *denials,
                      const Strings *engine_sockets, const Strings *own_sockets) {
    Lint lint = {arena, settings, NULL, denials, engine_sockets, own_sockets};
    const SettingsFile *opener = NULL;
    LIST_EACH(lint.file, settings->files) {
        lint_file(&lint);
        const Json *all = JSON_AT(lint.file->content, "sandbox", "network", "allowAllUnixSockets");
        if (all)
            opener = json_is_true(all) ? lint.file : NULL;
    }
    lint.file = opener;
    if (opener)
        lint_all_sockets(&lint);
    return lint.findings;
}
