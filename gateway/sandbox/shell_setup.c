#include "gateway/sandbox/shell_setup.h"

#include "common/base/path.h"
#include "gateway/bridge/contact.h"
#include "gateway/sandbox/denials.h"
#include "gateway/sandbox/proposal.h"
#include "policy/rules/entries.h"

#include <string.h>

#define IN_SANDBOX "[ -n \"${SANDBOX_RUNTIME-}\" ]"

/* Even as a mere client, rootless podman stops unless it can write there. It keeps its logins. */
#define MOVE_RUNTIME_DIRECTORY                                                                     \
    "if [ ! -w \"${XDG_RUNTIME_DIR-}\" ] && [ -w \"${TMPDIR-}\" ] && "                             \
    "command -v podman >/dev/null; then\n"                                                         \
    "[ ! -r \"${XDG_RUNTIME_DIR-}/containers/auth.json\" ] || export "                             \
    "REGISTRY_AUTH_FILE=\"${REGISTRY_AUTH_FILE:-$XDG_RUNTIME_DIR/containers/auth.json}\"\n"        \
    "export XDG_RUNTIME_DIR=\"$TMPDIR\"\n"                                                         \
    "fi\n"

const char *shell_setup_directory(const Paths *paths, const DaemonState *daemon) {
    return json_text_or(json_get(daemon->record, "runtime_directory"), paths->runtime_directory);
}

const char *shell_setup_url(Arena *arena, EngineKind kind, uint16_t port) {
    return arena_format(arena, "tcp://%s:%u", contact_address(kind), port);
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
    Contact contact = {.port = contact_port(arena, &settings, &problem)};
    if (!contact.port || !program)
        return program ? problem : "cannot tell where this program is";
    int error = contact_keep_secret(&contact, directory);
    if (error)
        return arena_format(arena, "cannot keep the bridge's secret in %s: %s", directory,
                            strerror(-error));

    bool allowed = contact_allowed(arena, &settings, contact.port);
    text_add_format(out, "if " IN_SANDBOX " && %s%s bridge --port %u --directory %s%s",
                    secret_prefix(arena, directory, &denials, &contact),
                    daemon_quote(arena, program), contact.port, daemon_quote(arena, directory),
                    allowed ? "" : " --on-demand");
    text_add(out, " </dev/null >/dev/null 2>&1; then\n");
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        daemon_add_export(out, proposal_variable(kind), shell_setup_url(arena, kind, contact.port));
    text_add(out, MOVE_RUNTIME_DIRECTORY "fi\n");

    bool enabled = json_is_true(settings_value(&settings, NULL, "sandbox", "enabled"));
    if (problem || !enabled || (allowed && !denials_hide(&denials, program)))
        return problem;
    return arena_format(arena, "the sandbox cannot reach the gateway. %s",
                        catalog_trouble(TROUBLE_PORT_NOT_ALLOWED).fix);
}

const char *shell_setup_write(Text *out, const Paths *paths, const DaemonState *daemon) {
    Pairs variables = daemon_variables(out->arena, daemon);
    for (size_t i = 0; i < variables.count; i++)
        daemon_add_export(out, variables.items[i].key, variables.items[i].value);
    text_add(out, "unset DOCKER_CONTEXT DOCKER_TLS DOCKER_TLS_VERIFY CONTAINER_CONNECTION\n");
    /* buildx writes to ~/.docker, which is read-only in the sandbox. */
    text_add_format(out,
                    "if " IN_SANDBOX "; then\n"
                    "export BUILDX_CONFIG=\"${BUILDX_CONFIG:-${TMPDIR:-/tmp}/buildx-%s}\"\n"
                    "fi\n",
                    paths->project.id);
    return CONTACT_NEEDED ? add_bridge(out, paths, shell_setup_directory(paths, daemon)) : NULL;
}
