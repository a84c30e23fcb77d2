/* `container-gateway doctor`: runs the checks and prints them. */
#include "gateway/bridge/contact.h"
#include "gateway/commands/engines.h"
#include "gateway/sandbox/doctor.h"

#include <signal.h>
#include <stdlib.h>

static const Flag flags[] = {
    {"json", NULL, "print JSON"},
    {0},
};

void doctor_fail(Doctor *doctor, const char *name, const char *detail, const char *fix) {
    Arena *arena = doctor->arena;
    Json *check = json_push(doctor->checks, json_new(arena, JSON_OBJECT));
    json_set_string(arena, check, "name", name);
    json_set(check, "ok", json_new_bool(arena, !fix));
    json_set_string(arena, check, "detail", text_printable(arena, detail));
    json_set_string(arena, check, "fix", fix);
}

void doctor_pass(Doctor *doctor, const char *name, const char *detail) {
    doctor_fail(doctor, name, detail, NULL);
}

static void find_sockets(Doctor *doctor) {
    Arena *arena = doctor->arena;
    Strings roots = {0};
    strings_add(arena, &roots, doctor->paths->project.root);
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        doctor->sockets[kind] =
            engines_sockets(arena, doctor->paths, &doctor->options, &roots, kind);
}

static void examine(void *data) {
    doctor_check_live(data);
    doctor_check_settings(data);
}

static void write_lines(Text *out, const Json *checks) {
    JSON_EACH(check, checks) {
        const char *fix = json_text(json_get(check, "fix"));
        text_add_format(out, "%s %s: %s\n", fix ? "✗" : "✓",
                        json_text_or(json_get(check, "name"), ""),
                        json_text_or(json_get(check, "detail"), ""));
        if (fix)
            text_add_format(out, "  %s\n", fix);
    }
}

static int run(Invocation *invocation) {
    Arena *arena = invocation->arena;
    Doctor doctor = {.arena = arena,
                     .paths = &invocation->paths,
                     .daemon = daemon_query(arena, &invocation->paths),
                     .sandboxed = getenv("SANDBOX_RUNTIME") != NULL,
                     .checks = json_new(arena, JSON_ARRAY)};
    const char *problem =
        serve_options_read(arena, doctor.paths->home, &invocation->flags, &doctor.options);
    if (problem)
        return command_fail(EXIT_USAGE, "%s", problem);
    uint16_t port =
        contact_parse_port(text_after(getenv("DOCKER_HOST"), "tcp://" CONTACT_ADDRESS ":"));
    doctor.bridge_port = doctor.sandboxed && CONTACT_NEEDED ? port : 0;
    find_sockets(&doctor);
    (void)signal(SIGPIPE, SIG_IGN);
    if (task_run(examine, &doctor) < 0)
        return command_fail(EXIT_FAILURE, "cannot start the event loop");

    bool ok = true;
    JSON_EACH(check, doctor.checks)
        ok &= json_is_true(json_get(check, "ok"));
    Text out = {.arena = arena};
    if (command_flag(invocation, "json")) {
        Json *report = json_new(arena, JSON_OBJECT);
        json_set(report, "ok", json_new_bool(arena, ok));
        json_set(report, "checks", doctor.checks);
        json_write_pretty(&out, report);
    } else {
        write_lines(&out, doctor.checks);
    }
    return command_print(&out) == EXIT_SUCCESS && ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command doctor_command = {
    .name = "doctor",
    .summary = "Check the set-up, from inside or outside the sandbox",
    .flags = flags,
    .traits = COMMAND_SERVE_FLAGS,
    .run = run,
};
