#include "gateway/agents/claude/proposal.h"

#include "backends/backends.h"
#include "gateway/agents/claude/port.h"

#include <string.h>

static const struct {
    const char *event, *matcher;
    int seconds;
} hooks[] = {
    {.event = "SessionStart", .seconds = 30},
    {.event = "SessionEnd", .seconds = 10},
    {.event = "PostToolUseFailure", .matcher = "Bash", .seconds = 10},
};

typedef struct {
    Arena *arena;
    const Needs *needs;
    Merge *merge;
    const char *problem;
} Merger;

/* The member @key, made if it is absent. NULL if it has another type. */
static Json *enter(Merger *merger, Json *object, const char *key, JsonType type) {
    const Json *member = json_get(object, key);
    if (!member || member->type == JSON_NULL || member->type == type)
        return json_ensure(merger->arena, object, key, type);
    merger->problem = arena_format(merger->arena, "`%s` is not %s", key,
                                   type == JSON_ARRAY ? "a list" : "an object");
    return NULL;
}

static void report(Merger *merger, Json *list, const char *text) {
    json_push(list, json_new_string(merger->arena, text));
    merger->merge->changed = true;
}

static void conflict(Merger *merger, const char *name, const Json *current, const char *proposed) {
    Json *entry = json_ensure(merger->arena, merger->merge->conflicts, name, JSON_OBJECT);
    json_set(entry, "current", json_clone(merger->arena, current));
    json_set_string(merger->arena, entry, "proposed", proposed);
}

static void add_variable(Merger *merger, Json *content, const char *name, const char *value) {
    Json *env = enter(merger, content, "env", JSON_OBJECT);
    const Json *current = json_get(env, name);
    if (!current || current->type == JSON_NULL) {
        json_set_string(merger->arena, env, name, value);
        json_set_string(merger->arena, merger->merge->added_env, name, value);
        merger->merge->changed = true;
    } else if (!text_equals(current->text, value)) {
        conflict(merger, name, current, value);
    }
}

static void add_entry(Merger *merger, Json *content, const char *section, const char *key,
                      const char *entry) {
    Json *sandbox = enter(merger, content, "sandbox", JSON_OBJECT);
    Json *list = enter(merger, enter(merger, sandbox, section, JSON_OBJECT), key, JSON_ARRAY);
    JSON_EACH(item, list)
        if (text_equals(json_text(item), entry))
            return;
    json_push(list, json_new_string(merger->arena, entry));
    if (text_equals(key, "allowUnixSockets"))
        report(merger, merger->merge->added_sockets, entry);
    else
        report(merger, merger->merge->added_other,
               arena_format(merger->arena, "sandbox.%s.%s: %s", section, key, entry));
}

/* This program's hook, wherever it is installed, or the Python gateway's script. */
static const Json *find_gateway_hook(const Json *groups, const char *own) {
    JSON_EACH(group, groups)
        JSON_EACH(hook, json_get(group, "hooks")) {
            const Json *command = json_get(hook, "command");
            const char *text = json_text_or(command, "");
            const char *name = strstr(text, "container-gateway");
            if (text_starts(text, own) || (name && strstr(name, "hook")))
                return command;
        }
    return NULL;
}

static void add_hook(Merger *merger, Json *content, size_t index) {
    Arena *arena = merger->arena;
    const Needs *needs = merger->needs;
    const char *event = hooks[index].event;
    const char *command = arena_format(arena, "%s%s", needs->hook, needs->hook_flags);
    Json *groups = enter(merger, enter(merger, content, "hooks", JSON_OBJECT), event, JSON_ARRAY);
    const Json *present = find_gateway_hook(groups, needs->hook);
    if (present) {
        /* Flags that the user added stay, unless others are asked for. */
        bool extends = !*needs->hook_flags && text_starts(present->text, command);
        if (!extends && !text_equals(present->text, command))
            conflict(merger, event, present, command);
        return;
    }
    Json *group = json_push(groups, json_new(arena, JSON_OBJECT));
    if (hooks[index].matcher)
        json_set_string(arena, group, "matcher", hooks[index].matcher);
    Json *hook =
        json_push(json_ensure(arena, group, "hooks", JSON_ARRAY), json_new(arena, JSON_OBJECT));
    json_set_string(arena, hook, "type", "command");
    json_set_string(arena, hook, "command", command);
    json_set(hook, "timeout", json_new_integer(arena, hooks[index].seconds));
    report(merger, merger->merge->added_hooks, event);
}

const char *proposal_merge(Arena *arena, const Needs *needs, Json *content, Merge *merge) {
    *merge = (Merge){.added_env = json_new(arena, JSON_OBJECT),
                     .added_sockets = json_new(arena, JSON_ARRAY),
                     .added_hooks = json_new(arena, JSON_ARRAY),
                     .added_other = json_new(arena, JSON_ARRAY),
                     .conflicts = json_new(arena, JSON_OBJECT)};
    Merger merger = {arena, needs, merge};
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++)
        add_variable(&merger, content, backend_of(kind)->host_variable,
                     arena_format(arena, "unix://%s", needs->sockets[kind]));
    if (needs->chosen_port)
        add_variable(&merger, content, PORT_VARIABLE, needs->chosen_port);

    if (needs->port_entry)
        add_entry(&merger, content, "network", "allowedDomains", needs->port_entry);
    for (EngineKind kind = 0; kind < ENGINE_KINDS && !needs->port_entry; kind++)
        add_entry(&merger, content, "network", "allowUnixSockets", needs->sockets[kind]);
    add_entry(&merger, content, "filesystem", "denyWrite", "./" LOCAL_DIRECTORY);
    if (needs->hidden_program)
        add_entry(&merger, content, "filesystem", "allowRead", needs->hidden_program);

    for (size_t i = 0; i < COUNT(hooks); i++)
        add_hook(&merger, content, i);
    return arena->failed ? "out of memory" : merger.problem;
}
