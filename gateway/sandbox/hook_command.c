/* `container-gateway hook`: Claude Code's SessionStart, SessionEnd and PostToolUseFailure. */
#include "common/system/files.h"
#include "gateway/sandbox/shell_setup.h"
#include "gateway/state/sessions.h"
#include "policy/rules/catalog.h"

#include <errno.h>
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

static const char *session_id(const Json *event) {
    return json_text_or(json_get(event, "session_id"), "");
}

static pid_t agent_process(void) {
    int64_t pid = 0;
    return text_to_integer(getenv("CLAUDE_PID"), &pid) && pid > 0 && pid <= INT_MAX ? (pid_t)pid
                                                                                    : 0;
}

/* Keeps the gateway between the end of one session and the start of the next in its process. */
static const char *handover_id(Arena *arena) {
    return arena_format(arena, "handover-%ld", (long)agent_process());
}

/* Other hooks write to this file too, and a session starts again after each compaction. */
static const char *append_setup(Arena *arena, const char *path, const char *lines) {
    Bytes present = bytes_of("");
    (void)file_read(arena, AT_FDCWD, path, 0, EVENT_SIZE_MAX, &present);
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

static const char *begin_session(Invocation *invocation, const Json *event) {
    Arena *arena = invocation->arena;
    const Paths *paths = &invocation->paths;
    const char *problem = command_find_paths(invocation), *said = "";
    if (problem || (problem = sessions_join(arena, paths, session_id(event), agent_process())))
        return problem;
    sessions_leave(arena, paths, handover_id(arena));
    if (daemon_start(invocation, STARTER_HOOK, &said) != EXIT_SUCCESS) {
        const char *error = strstr(said, "error: ");
        problem = arena_slice(arena, error ? error : said, strcspn(error ? error : said, "\n"));
    }
    /* Also after a failure: the user may yet start the gateway, or the old one may still run. */
    const char *path = getenv("CLAUDE_ENV_FILE");
    if (!path || !*path)
        return problem;
    DaemonState daemon = daemon_query(arena, paths);
    Text lines = {.arena = arena};
    const char *flaw = shell_setup_write(&lines, paths, &daemon);
    const char *unwritten = append_setup(arena, path, text_string(&lines));
    return problem ? problem : unwritten ? unwritten : flaw;
}

/* What it prints goes to the agent. */
static int on_session_start(Invocation *invocation, const Json *event) {
    Text out = {.arena = invocation->arena};
    const char *problem = begin_session(invocation, event);
    if (problem)
        text_add_format(&out,
                        "container-gateway: docker and podman may not work in this session: %s\n"
                        "Tell the user. `container-gateway doctor` checks the set-up.\n",
                        text_printable(out.arena, problem));
    else
        text_add(&out, "docker, podman and compose work as usual here, through container-gateway: "
                       "leave DOCKER_HOST and CONTAINER_HOST as they are.\n"
                       "You see only this project's containers, bind mounts must lie inside the "
                       "project, and published ports are on localhost.\n"
                       "A refusal names its rule: `container-gateway explain RULE` says what to do "
                       "instead.\n");
    return command_print(&out);
}

static int on_session_end(Invocation *invocation, const Json *event) {
    const char *problem = command_find_paths(invocation);
    if (problem)
        return command_fail(EXIT_USAGE, "%s", problem);
    Arena *arena = invocation->arena;
    if (text_among(json_text(json_get(event, "reason")), "clear resume"))
        (void)sessions_join(arena, &invocation->paths, handover_id(arena), agent_process());
    sessions_leave(arena, &invocation->paths, session_id(event));
    daemon_release(arena, &invocation->paths);
    return EXIT_SUCCESS;
}

/* The hint holds the catalog's words alone, never the command's output. */
static int on_tool_failure(Invocation *invocation, const Json *event) {
    Arena *arena = invocation->arena;
    CatalogEntry entry = catalog_recognise(arena, json_text_or(json_get(event, "error"), ""));
    if (!entry.name)
        return EXIT_SUCCESS;
    Json *answer = json_new(arena, JSON_OBJECT);
    Json *output = json_ensure(arena, answer, "hookSpecificOutput", JSON_OBJECT);
    json_set_string(arena, output, "hookEventName", "PostToolUseFailure");
    json_set_string(arena, output, "additionalContext",
                    arena_format(arena,
                                 "[sandbox-hint] %s %s See %s, or `container-gateway explain %s`.",
                                 entry.cause, entry.fix, catalog_link(arena, &entry), entry.name));
    Text out = {.arena = arena};
    json_write(&out, answer);
    text_add_char(&out, '\n');
    return command_print(&out);
}

static int run(Invocation *invocation) {
    const Json *event = isatty(STDIN_FILENO) ? NULL : read_event(invocation->arena);
    const char *name = json_text(json_get(event, "hook_event_name"));
    if (!name)
        return command_fail(EXIT_USAGE, "expected a Claude Code hook event on standard input: "
                                        "JSON of at most 16 MiB with a hook_event_name");
    if (text_equals(name, "SessionStart"))
        return on_session_start(invocation, event);
    if (text_equals(name, "SessionEnd"))
        return on_session_end(invocation, event);
    return text_equals(name, "PostToolUseFailure") ? on_tool_failure(invocation, event)
                                                   : EXIT_SUCCESS;
}

const Command hook_command = {
    .name = "hook",
    .summary = "Start, stop and explain the gateway for Claude Code (`settings` registers it)",
    .traits = COMMAND_SERVE_FLAGS | COMMAND_NO_PATHS | COMMAND_HOOK | COMMAND_NEVER_FAILS,
    .run = run,
};
