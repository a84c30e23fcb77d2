/* Claude Code. */
#include "gateway/agents/claude/checks.h"
#include "gateway/agents/claude/denials.h"
#include "gateway/agents/claude/port.h"
#include "gateway/agents/claude/proposal.h"
#include "gateway/agents/claude/shell_setup.h"
#include "gateway/bridge/contact.h"

#include <limits.h>
#include <stdlib.h>

static const char *read_denials(Arena *arena, const char *home, const char *root,
                                Denials *denials) {
    Settings settings;
    const char *problem = NULL;
    if (settings_load(arena, home, root, &settings, &problem))
        denials_collect(arena, &settings, denials, &problem);
    return problem;
}

static const char *read_bridge_port(Arena *arena, const char *home, const char *root,
                                    uint16_t *port) {
    Settings settings;
    const char *problem = NULL;
    settings_load(arena, home, root, &settings, &problem);
    uint16_t chosen = port_of_project(arena, &settings, &problem);
    if (chosen && port_is_allowed(arena, &settings, chosen))
        *port = chosen;
    return problem;
}

static const char *add_bridge_needs(Arena *arena, const Paths *paths, const char *program,
                                    const char *asked, Needs *needs) {
    Settings settings;
    Denials denials;
    const char *problem = NULL;
    if (!settings_load(arena, paths->home, paths->project.root, &settings, &problem) ||
        !denials_collect(arena, &settings, &denials, &problem))
        return problem;
    uint16_t port = asked ? contact_parse_port(asked) : port_of_project(arena, &settings, &problem);
    if (!port)
        return asked ? "--port needs a number from 1024 to 65535" : problem;
    needs->port_entry = contact_entry(arena, port);
    needs->chosen_port = asked ? arena_format(arena, "%u", port) : NULL;
    needs->hidden_program = denials_hide(&denials, program) ? program : NULL;
    return NULL;
}

static pid_t agent_process(void) {
    int64_t pid = 0;
    return text_to_integer(getenv("CLAUDE_PID"), &pid) && pid > 0 && pid <= INT_MAX ? (pid_t)pid
                                                                                    : 0;
}

static bool read_hook(const Json *input, HookEvent *event) {
    const char *name = json_text(json_get(input, "hook_event_name"));
    const char *project = getenv("CLAUDE_PROJECT_DIR");
    *event = (HookEvent){
        .kind = text_equals(name, "SessionStart")         ? HOOK_SESSION_START
                : text_equals(name, "SessionEnd")         ? HOOK_SESSION_END
                : text_equals(name, "PostToolUseFailure") ? HOOK_COMMAND_FAILED
                                                          : HOOK_OTHER,
        .session = json_text_or(json_get(input, "session_id"), ""),
        .project = project && *project ? project : NULL,
        .pid = agent_process(),
        .continues = text_among(json_text(json_get(input, "reason")), "clear resume"),
        .output = json_text_or(json_get(input, "error"), ""),
    };
    return name != NULL;
}

static void write_hook_output(Text *out, HookKind kind, const char *message) {
    if (kind == HOOK_SESSION_START) {
        text_add(out, message);
        return;
    }
    Json *answer = json_new(out->arena, JSON_OBJECT);
    Json *output = json_ensure(out->arena, answer, "hookSpecificOutput", JSON_OBJECT);
    json_set_string(out->arena, output, "hookEventName", "PostToolUseFailure");
    json_set_string(out->arena, output, "additionalContext", message);
    json_write(out, answer);
    text_add_char(out, '\n');
}

const Agent claude_code_agent = {
    .settings_folder = ".claude",
    .sandbox_variable = "SANDBOX_RUNTIME",
    .read_denials = read_denials,
    .read_bridge_port = read_bridge_port,
    .check_settings = claude_check_settings,
    .add_bridge_needs = add_bridge_needs,
    .parse_settings = settings_parse,
    .merge_settings = proposal_merge,
    .read_hook = read_hook,
    .set_up_session = shell_setup_write,
    .write_hook_output = write_hook_output,
};
