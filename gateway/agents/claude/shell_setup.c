#include "gateway/agents/claude/shell_setup.h"

#include "backends/backends.h"
#include "common/base/path.h"
#include "common/base/shell.h"
#include "common/system/files.h"
#include "gateway/agents/claude/denials.h"
#include "gateway/agents/claude/port.h"
#include "gateway/bridge/contact.h"
#include "policy/rules/entries.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum {
    SETUP_FILE_MAX = 16 * 1024 * 1024
};

#define IN_SANDBOX "[ -n \"${SANDBOX_RUNTIME-}\" ]"

/* Even as a client, rootless podman stops unless it can write to XDG_RUNTIME_DIR. So that is moved,
 * and podman is told where its logins still are. */
#define MOVE_RUNTIME_DIRECTORY                                                                     \
    "if [ ! -w \"${XDG_RUNTIME_DIR-}\" ] && [ -w \"${TMPDIR-}\" ] && "                             \
    "command -v podman >/dev/null; then\n"                                                         \
    "[ ! -r \"${XDG_RUNTIME_DIR-}/containers/auth.json\" ] || export "                             \
    "REGISTRY_AUTH_FILE=\"${REGISTRY_AUTH_FILE:-$XDG_RUNTIME_DIR/containers/auth.json}\"\n"        \
    "export XDG_RUNTIME_DIR=\"$TMPDIR\"\n"                                                         \
    "fi\n"

const char *shell_setup_url(Arena *arena, EngineKind kind, uint16_t port) {
    return arena_format(arena, "tcp://%s:%u", contact_address(arena, kind), port);
}

/* These lines end up on the sandbox's command line, which other users can see. So the secret is
 * among them only where the sandbox hides its file. */
static const char *secret_prefix(Arena *arena, const char *directory, const Denials *denials,
                                 const Contact *contact) {
    const char *file = path_join(arena, directory, CONTACT_SECRET_FILE);
    if (!denials_hide(denials, file))
        return "";
    return arena_format(arena, CONTACT_SECRET_VARIABLE "=%s ",
                        contact_format_secret(arena, contact));
}

static const char *add_bridge(Text *out, const Paths *paths, const char *directory) {
    Arena *arena = out->arena;
    Settings settings;
    Denials denials;
    const char *problem = NULL, *ignored = NULL, *program = paths_program(arena);
    settings_load(arena, paths->home, paths->project.root, &settings, &problem);
    denials_collect(arena, &settings, &denials, &ignored);
    Contact contact = {.port = port_of_project(arena, &settings, &problem)};
    if (!contact.port || !program)
        return program ? problem : "cannot tell where this program is";
    int error = contact_keep_secret(&contact, directory);
    if (error)
        return arena_format(arena, "cannot keep the bridge's secret in %s: %s", directory,
                            strerror(-error));

    bool allowed = port_is_allowed(arena, &settings, contact.port);
    text_add_format(out, "if " IN_SANDBOX " && %s%s bridge --port %u --directory %s%s",
                    secret_prefix(arena, directory, &denials, &contact),
                    shell_quote(arena, program), contact.port, shell_quote(arena, directory),
                    allowed ? "" : " --on-demand");
    text_add(out, " </dev/null >/dev/null 2>&1; then\n");
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        shell_add_export(out, backend_of(kind)->host_variable,
                         shell_setup_url(arena, kind, contact.port));
    text_add(out, MOVE_RUNTIME_DIRECTORY "fi\n");

    bool enabled = json_is_true(settings_value(&settings, NULL, "sandbox", "enabled"));
    if (problem || !enabled || (allowed && !denials_hide(&denials, program)))
        return problem;
    return arena_format(arena, "the sandbox cannot reach the gateway. %s",
                        catalog_trouble(TROUBLE_PORT_NOT_ALLOWED).fix);
}

static const char *write_lines(Text *out, const GatewayView *gateway) {
    const Paths *paths = gateway->paths;
    Pairs variables = gateway->variables;
    for (size_t i = 0; i < variables.count; i++)
        shell_add_export(out, variables.items[i].key, variables.items[i].value);
    text_add(out, "unset DOCKER_CONTEXT DOCKER_TLS DOCKER_TLS_VERIFY CONTAINER_CONNECTION\n");
    /* buildx writes to ~/.docker, which is read-only in the sandbox. */
    text_add_format(out,
                    "if " IN_SANDBOX "; then\n"
                    "export BUILDX_CONFIG=\"${BUILDX_CONFIG:-${TMPDIR:-/tmp}/buildx-%s}\"\n"
                    "fi\n",
                    paths->project.id);
    return CONTACT_NEEDED ? add_bridge(out, paths, gateway->runtime_directory) : NULL;
}

/* Other hooks write to this file too, and a session starts again after each compaction. */
static const char *append_setup(Arena *arena, const char *path, const char *lines) {
    Bytes present = bytes_of("");
    (void)file_read(arena, AT_FDCWD, path, 0, SETUP_FILE_MAX, &present);
    if (text_ends(present.data, lines))
        return NULL;
    bool open_line = present.length && !text_ends(present.data, "\n");
    Bytes addition = bytes_of(arena_format(arena, "%s%s", open_line ? "\n" : "", lines));
    if (arena->failed)
        return "out of memory";
    SCOPED(file_close) int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    int error = fd < 0 ? -errno : file_write_all(fd, addition);
    return error ? arena_format(arena, "cannot write %s: %s", path, strerror(-error)) : NULL;
}

const char *shell_setup_write(Arena *arena, const GatewayView *gateway) {
    const char *path = getenv("CLAUDE_ENV_FILE");
    if (!path || !*path)
        return NULL;
    Text lines = {.arena = arena};
    const char *problem = write_lines(&lines, gateway);
    const char *unwritten = append_setup(arena, path, text_string(&lines));
    return unwritten ? unwritten : problem;
}
