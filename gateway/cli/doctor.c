/* `container-gateway doctor`: runs the checks and prints them. */
#include "backends/backends.h"
#include "gateway/agents/agents.h"
#include "gateway/bridge/contact.h"
#include "gateway/cli/command.h"
#include "gateway/cli/doctor_live.h"
#include "gateway/daemon/configuration.h"
#include "gateway/daemon/control.h"
#include "gateway/daemon/engines.h"

#include <signal.h>
#include <stdlib.h>

static const Flag flags[] = {
    {"json", NULL, "print JSON"},
    {0},
};

typedef struct {
    Doctor doctor;
    ServeOptions options;
} Examination;

static void examine(void *data) {
    static const Policy built_in;
    Examination *examination = data;
    Doctor *doctor = &examination->doctor;
    const Paths *paths = doctor->gateway.paths;
    Strings roots = {0};
    strings_add(doctor->arena, &roots, paths->project.root);
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        doctor->sockets[kind] =
            engines_sockets(doctor->arena, paths, &examination->options, &roots, kind);
    /* A sandbox may hide the policy file. The checks then use the built-in policy. */
    Policy *policy = NULL;
    (void)configuration_load(doctor->arena, paths, &examination->options, &policy, &(Strings){0});
    doctor_check_live(doctor, policy ? policy : &built_in);
    policy_unref(policy);
    for (const Agent *const *agent = agents; *agent; agent++)
        (*agent)->check_settings(doctor);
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
    const Paths *paths = &invocation->paths;
    DaemonState daemon = daemon_query(arena, paths);
    Json *checks = json_new(arena, JSON_ARRAY);
    const char *host = getenv(backend_of(DEFAULT_ENGINE)->host_variable);
    uint16_t port = contact_parse_port(text_after(host, "tcp://" CONTACT_ADDRESS ":"));
    bool sandboxed = agents_in_sandbox();
    Examination examination = {.doctor = {.arena = arena,
                                          .gateway = daemon_view(arena, paths, &daemon),
                                          .sandboxed = sandboxed,
                                          .bridge_port = sandboxed && CONTACT_NEEDED ? port : 0,
                                          .checks = checks}};
    const char *problem =
        serve_options_read(arena, paths->home, &invocation->flags, &examination.options);
    if (problem)
        return log_fail(EXIT_USAGE, "%s", problem);
    if (task_run(examine, &examination) < 0)
        return log_fail(EXIT_FAILURE, "cannot start the event loop");

    bool ok = true;
    JSON_EACH(check, checks)
        ok &= json_is_true(json_get(check, "ok"));
    Text out = {.arena = arena};
    if (command_flag(invocation, "json")) {
        Json *report = json_new(arena, JSON_OBJECT);
        json_set(report, "ok", json_new_bool(arena, ok));
        json_set(report, "checks", checks);
        json_write_pretty(&out, report);
    } else {
        write_lines(&out, checks);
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
