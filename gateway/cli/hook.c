/* `container-gateway hook`: an agent runs it when a session starts or ends, or a command fails. */
#include "gateway/agents/agents.h"
#include "gateway/cli/command.h"
#include "gateway/daemon/control.h"
#include "gateway/state/sessions.h"
#include "policy/rules/catalog.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    EVENT_SIZE_MAX = 16 * 1024 * 1024
};

static const Json *read_event(Arena *arena) {
    Text input = {.arena = arena};
    char piece[16 * 1024];
    ssize_t count;
    while (input.length <= EVENT_SIZE_MAX && (count = read(STDIN_FILENO, piece, sizeof piece)) > 0)
        text_add_bytes(&input, (Bytes){piece, (size_t)count});
    return input.length <= EVENT_SIZE_MAX ? json_parse_reply(arena, text_bytes(&input)) : NULL;
}

/* Keeps the gateway between the end of one session and the start of the next in its process. */
static const char *handover_id(Arena *arena, const HookEvent *event) {
    return arena_format(arena, "handover-%ld", (long)event->pid);
}

static int tell_agent(const Agent *agent, Arena *arena, const HookEvent *event,
                      const char *message) {
    Text out = {.arena = arena};
    agent->write_hook_output(&out, event->kind, message);
    return command_print(&out);
}

static const char *begin_session(const Agent *agent, Invocation *invocation,
                                 const HookEvent *event) {
    Arena *arena = invocation->arena;
    const Paths *paths = &invocation->paths;
    const char *problem = command_find_paths(invocation), *said = "";
    if (problem || (problem = sessions_join(arena, paths, event->session, event->pid)))
        return problem;
    sessions_leave(arena, paths, handover_id(arena, event));
    if (daemon_start(arena, paths, &invocation->flags, STARTER_HOOK, &said) != EXIT_SUCCESS) {
        const char *error = strstr(said, "error: ");
        problem = arena_slice(arena, error ? error : said, strcspn(error ? error : said, "\n"));
    }
    /* The session is set up even after a failure: the user may yet start the gateway, or the old
     * one may still run. */
    DaemonState daemon = daemon_query(arena, paths);
    GatewayView gateway = daemon_view(arena, paths, &daemon);
    const char *setup_problem = agent->set_up_session(arena, &gateway);
    return problem ? problem : setup_problem;
}

static int on_session_start(const Agent *agent, Invocation *invocation, const HookEvent *event) {
    Arena *arena = invocation->arena;
    const char *problem = begin_session(agent, invocation, event);
    if (problem)
        return tell_agent(
            agent, arena, event,
            arena_format(arena,
                         "container-gateway: docker and podman may not work in this session: %s\n"
                         "Tell the user. `container-gateway doctor` checks the set-up.\n",
                         text_printable(arena, problem)));
    return tell_agent(agent, arena, event,
                      "docker, podman and compose work as usual here, through container-gateway: "
                      "leave DOCKER_HOST and CONTAINER_HOST as they are.\n"
                      "You see only this project's containers, bind mounts must lie inside the "
                      "project, and published ports are on localhost.\n"
                      "A refusal names its rule: `container-gateway explain RULE` says what to do "
                      "instead.\n");
}

static int on_session_end(Invocation *invocation, const HookEvent *event) {
    const char *problem = command_find_paths(invocation);
    if (problem)
        return log_fail(EXIT_USAGE, "%s", problem);
    Arena *arena = invocation->arena;
    if (event->continues)
        (void)sessions_join(arena, &invocation->paths, handover_id(arena, event), event->pid);
    sessions_leave(arena, &invocation->paths, event->session);
    daemon_release(arena, &invocation->paths);
    return EXIT_SUCCESS;
}

/* The hint holds the catalog's words alone, never the command's output. */
static int on_command_failed(const Agent *agent, Arena *arena, const HookEvent *event) {
    CatalogEntry entry = catalog_recognise(arena, event->output);
    if (!entry.name)
        return EXIT_SUCCESS;
    return tell_agent(
        agent, arena, event,
        arena_format(arena, "[sandbox-hint] %s %s See %s, or `container-gateway explain %s`.",
                     entry.cause, entry.fix, catalog_link(arena, &entry), entry.name));
}

static int run(Invocation *invocation) {
    Arena *arena = invocation->arena;
    HookEvent event;
    const Agent *agent = agents_read_hook(isatty(STDIN_FILENO) ? NULL : read_event(arena), &event);
    if (!agent)
        return log_fail(EXIT_USAGE, "expected a Claude Code hook event on standard input: "
                                    "JSON of at most 16 MiB with a hook_event_name");
    if (event.project && !command_flag(invocation, "project"))
        pairs_add(arena, &invocation->flags, "project", event.project);
    switch (event.kind) {
    case HOOK_SESSION_START:
        return on_session_start(agent, invocation, &event);
    case HOOK_SESSION_END:
        return on_session_end(invocation, &event);
    case HOOK_COMMAND_FAILED:
        return on_command_failed(agent, arena, &event);
    default:
        return EXIT_SUCCESS;
    }
}

const Command hook_command = {
    .name = "hook",
    .summary = "Start, stop and explain the gateway for Claude Code (`settings` registers it)",
    .traits = COMMAND_SERVE_FLAGS | COMMAND_NO_PATHS | COMMAND_NEVER_FAILS,
    .run = run,
};
