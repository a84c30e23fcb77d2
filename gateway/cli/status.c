/* `stop`, `status` and `env`: what can be done with a daemon from outside. */
#include "common/base/shell.h"
#include "gateway/cli/command.h"
#include "gateway/daemon/control.h"
#include "gateway/daemon/engines.h"

#include <stdlib.h>
#include <unistd.h>

static int run_stop(Invocation *invocation) {
    const char *problem = daemon_stop(invocation->arena, &invocation->paths);
    return problem ? log_fail(EXIT_FAILURE, "%s", problem) : EXIT_SUCCESS;
}

static bool engine_present(const DaemonState *state, EngineKind kind) {
    return json_is_true(JSON_AT(state->record, "engines", engine_kind_name(kind), "present"));
}

static bool is_served(const DaemonState *state, EngineKind socket) {
    bool served = false;
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        served |= (kind == socket || socket == DEFAULT_ENGINE) && engine_present(state, kind);
    return served && json_is_true(json_get(state->record, "listening"));
}

static Json *describe(Arena *arena, const Paths *paths, const DaemonState *state) {
    static const char *const published[] = {"engines",  "started_by",  "version",   "flags",
                                            "confined", "connections", "audit_lost"};
    Json *status = json_new(arena, JSON_OBJECT);
    json_set(status, "running", json_new_bool(arena, state->running));
    json_set(status, "pid",
             state->pid ? json_new_integer(arena, state->pid) : json_new(arena, JSON_NULL));
    Json *sockets = json_ensure(arena, status, "sockets", JSON_OBJECT);
    Json *serving = json_ensure(arena, status, "serving", JSON_ARRAY);
    for (EngineKind kind = ENGINE_KINDS; kind--;) {
        json_set_string(arena, sockets, engine_kind_name(kind), state->sockets[kind]);
        if (is_served(state, kind))
            json_push(serving, json_new_string(arena, engine_kind_name(kind)));
    }
    json_set_string(arena, status, "project", paths->project.root);
    json_set_string(arena, status, "state_directory", paths->state_directory);
    for (size_t i = 0; state->record && i < COUNT(published); i++)
        json_set(status, published[i], json_clone(arena, json_get(state->record, published[i])));
    return status;
}

static FORMAT(3, 4) void add_row(Text *out, const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *value = arena_vformat(out->arena, format, arguments);
    va_end(arguments);
    text_add_format(out, "%-14s %s\n", label, text_printable(out->arena, value));
}

static const char *field(const Json *object, const char *key) {
    const Json *value = json_get(object, key);
    return value && value->text ? value->text : "?";
}

static void write_table(Text *out, const Json *status) {
    add_row(out, "project", "%s", field(status, "project"));
    if (!json_is_true(json_get(status, "running"))) {
        add_row(out, "gateway", "not running; start it with `container-gateway serve --daemon`");
        return;
    }
    add_row(out, "gateway", "running as pid %s, started by the %s", field(status, "pid"),
            field(status, "started_by"));
    JSON_EACH(name, json_get(status, "serving"))
        add_row(out, arena_format(out->arena, "%s socket", name->text), "%s",
                field(json_get(status, "sockets"), name->text));
    JSON_EACH(engine, json_get(status, "engines")) {
        const char *label = arena_format(out->arena, "%s engine", engine->key);
        if (json_is_true(json_get(engine, "present")))
            add_row(out, label, "%s %s%s at %s", field(engine, "kind"), field(engine, "version"),
                    json_is_true(json_get(engine, "rootless")) ? ", rootless," : "",
                    field(engine, "socket"));
        else
            add_row(out, label, "none: %s", field(engine, "problem"));
    }
    add_row(out, "logs", "%s", field(status, "state_directory"));
    if (!json_is_empty(json_get(status, "audit_lost")))
        add_row(out, "audit trail", "%s entries could not be written", field(status, "audit_lost"));
}

static int run_status(Invocation *invocation) {
    Arena *arena = invocation->arena;
    DaemonState state = daemon_probe(arena, &invocation->paths);
    Json *status = describe(arena, &invocation->paths, &state);
    Text out = {.arena = arena};
    if (isatty(STDOUT_FILENO) && !command_flag(invocation, "json"))
        write_table(&out, status);
    else
        json_write_pretty(&out, status);
    int printed = command_print(&out);
    return printed || state.running ? printed : EXIT_NOT_RUNNING;
}

static int run_env(Invocation *invocation) {
    Arena *arena = invocation->arena;
    const Paths *paths = &invocation->paths;
    DaemonState state = daemon_probe(arena, paths);
    if (!state.running) {
        log_say(LOG_WARNING, "not running; start it with `container-gateway serve --daemon`");
        ServeOptions defaults;
        (void)serve_options_read(arena, paths->home, &(Pairs){0}, &defaults);
        const char *root = paths->project.root;
        state.lacks_buildkit = engines_lack_buildkit(arena, paths, &defaults, &(Strings){&root, 1});
    }
    Pairs variables = daemon_variables(arena, &state);
    Text out = {.arena = arena};
    for (size_t i = 0; i < variables.count; i++)
        shell_add_export(&out, variables.items[i].key, variables.items[i].value);
    return command_print(&out);
}

static const Flag status_flags[] = {{"json", NULL, "print JSON on a terminal too"}, {0}};

const Command stop_command = {
    .name = "stop", .summary = "Stop the project's gateway", .run = run_stop};
const Command status_command = {.name = "status",
                                .summary = "Show the gateway, its sockets and its engines",
                                .flags = status_flags,
                                .run = run_status};
const Command env_command = {
    .name = "env", .summary = "Print the exports that point clients at it", .run = run_env};
