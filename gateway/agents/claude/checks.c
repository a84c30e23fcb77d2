#include "gateway/agents/claude/checks.h"

#include "backends/backends.h"
#include "common/base/path.h"
#include "common/io/tcp.h"
#include "common/system/resolve.h"
#include "gateway/agents/claude/denials.h"
#include "gateway/agents/claude/lint.h"
#include "gateway/agents/claude/port.h"
#include "gateway/agents/claude/shell_setup.h"
#include "gateway/bridge/handshake.h"
#include "policy/rules/entries.h"

#include <stdlib.h>
#include <string.h>

#define SET_VARIABLES                                                                              \
    "For Claude Code, run `container-gateway settings --apply .claude/settings.local.json`; in a " \
    "shell, `eval \"$(container-gateway env)\"`."

static bool is_relative(const char *url) {
    return text_starts(url, "unix://") && !text_starts(url, "unix:///");
}

static bool check_variable(Doctor *doctor, const Settings *settings, EngineKind kind) {
    Arena *arena = doctor->arena;
    const char *name = backend_of(kind)->host_variable, *value = getenv(name);
    /* The user's own shell may well talk to the real engine: the agent's value is what counts. */
    const char *configured = json_text(settings_value(settings, NULL, "env", name));
    if (configured && !doctor->sandboxed && !is_relative(value))
        value = configured;
    const char *path = text_after(value, "unix://"), *socket = doctor->gateway.sockets[kind];
    if (doctor->bridge_port &&
        text_equals(value, shell_setup_url(arena, kind, doctor->bridge_port)))
        return true;
    if (text_starts(path, "/") &&
        text_equals(resolve_links(arena, path), resolve_links(arena, socket)))
        return true;
    if (is_relative(value))
        doctor_fail(doctor, "variables", arena_format(arena, "%s is relative: %s", name, value),
                    catalog_trouble(TROUBLE_RELATIVE_URL).fix);
    else
        doctor_fail(doctor, "variables",
                    arena_format(arena, "%s is %s instead of unix://%s", name,
                                 value && *value ? value : "unset", socket),
                    SET_VARIABLES);
    return false;
}

static bool gateway_has_port(const Doctor *doctor, uint16_t port) {
    Contact contact = {.port = port};
    Greeting greetings[LANES];
    Socket *socket = NULL;
    const char *directory = doctor->gateway.runtime_directory;
    bool proven = contact_read_secret(&contact, directory) == 0 && handshake_prepare(greetings) &&
                  tcp_connect(CONTACT_ADDRESS, port, HANDSHAKE_TIMEOUT, &socket) == 0 &&
                  handshake_greet(socket, &contact, &greetings[0]);
    socket_close(socket);
    return proven;
}

static void check_port(Doctor *doctor, const Settings *settings, const Denials *denials,
                       bool enabled) {
    Arena *arena = doctor->arena;
    const char *problem = NULL, *name = "sandbox access", *program = paths_program(arena);
    const char *fix = catalog_trouble(TROUBLE_PORT_NOT_ALLOWED).fix;
    uint16_t port = port_of_project(arena, settings, &problem);
    const char *entry = contact_entry(arena, port);
    if (!port)
        doctor_fail(doctor, name, problem, "Correct or remove that value.");
    else if (!port_is_allowed(arena, settings, port)) {
        if (enabled)
            doctor_fail(doctor, name, arena_format(arena, "allowedDomains lacks %s", entry), fix);
    } else if (program && denials_hide(denials, program))
        doctor_fail(doctor, name, arena_format(arena, "the sandbox may not read %s", program), fix);
    else if (doctor->gateway.running && !gateway_has_port(doctor, port))
        doctor_fail(
            doctor, name, arena_format(arena, "the gateway does not listen on %s", entry),
            "Start a new session. If another program has the port, choose another with "
            "`container-gateway settings --port PORT --apply .claude/settings.local.json`.");
    else
        doctor_pass(doctor, name, arena_format(arena, "the settings allow %s", entry));
}

static void check_sockets(Doctor *doctor, const Settings *settings) {
    Arena *arena = doctor->arena;
    bool allowed[ENGINE_KINDS] = {0};
    for (const SettingsFile *file = settings->files; file; file = file->next)
        JSON_EACH(entry, JSON_AT(file->content, "sandbox", "network", "allowUnixSockets"))
            for (size_t kind = 0; kind < ENGINE_KINDS && json_text(entry); kind++)
                allowed[kind] |=
                    path_under(doctor->gateway.sockets[kind],
                               settings_path(arena, settings, file, entry->text)) != NULL;
    if (!memchr(allowed, false, sizeof allowed))
        doctor_pass(doctor, "sandbox access", "the settings allow the gateway's sockets");
    else
        doctor_fail(doctor, "sandbox access", "allowUnixSockets lacks the gateway's sockets",
                    catalog_trouble(TROUBLE_SOCKET_FORBIDDEN).fix);
}

static void add_engine(Arena *arena, Strings *engines, const char *socket) {
    const char *resolved = socket ? resolve_links(arena, socket) : NULL;
    if (resolved && !strings_have(engines, resolved))
        strings_add(arena, engines, resolved);
}

static void check_lint(Doctor *doctor, const Settings *settings, const Denials *denials) {
    Arena *arena = doctor->arena;
    Strings engines = {0}, own = {0};
    for (size_t kind = 0; kind < ENGINE_KINDS; kind++) {
        strings_add(arena, &own, doctor->gateway.sockets[kind]);
        add_engine(arena, &engines, doctor->gateway.engine_sockets[kind]);
        for (size_t i = 0; i < doctor->sockets[kind].count; i++)
            add_engine(arena, &engines, doctor->sockets[kind].items[i]);
    }
    Strings findings = lint_settings(arena, settings, denials, &engines, &own);
    for (size_t i = 0; i < findings.count; i++)
        doctor_fail(doctor, "settings", findings.items[i],
                    catalog_trouble(TROUBLE_ENGINE_EXPOSED).fix);
    if (!findings.count)
        doctor_pass(doctor, "settings",
                    doctor->sandboxed ? "none that the sandbox shows goes round the gateway"
                                      : "none goes round the gateway");
}

void claude_check_settings(Doctor *doctor) {
    Arena *arena = doctor->arena;
    Settings settings;
    Denials denials;
    const char *unread = NULL, *unclear = NULL;
    settings_load(arena, doctor->gateway.paths->home, doctor->gateway.paths->project.root,
                  &settings, &unread);
    denials_collect(arena, &settings, &denials, &unclear);

    bool all_set = true;
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        all_set &= check_variable(doctor, &settings, kind);
    if (all_set)
        doctor_pass(doctor, "variables", "DOCKER_HOST and CONTAINER_HOST name the gateway");

    /* Inside the sandbox, the live checks have already shown whether the gateway can be reached. */
    bool enabled = json_is_true(settings_value(&settings, NULL, "sandbox", "enabled"));
    if (!doctor->sandboxed && CONTACT_NEEDED)
        check_port(doctor, &settings, &denials, enabled);
    else if (!doctor->sandboxed && enabled)
        check_sockets(doctor, &settings);

    /* The sandbox may hide a settings file from its own commands. */
    const char *problem = unread && !doctor->sandboxed ? unread : unclear;
    if (problem)
        doctor_fail(doctor, "settings", problem,
                    "Correct the file. Until then, containers with binds are refused.");
    else
        check_lint(doctor, &settings, &denials);
}
