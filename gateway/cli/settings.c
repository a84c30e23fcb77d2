/* `container-gateway settings`: proposes the agent's settings for a project, or merges them. */
#include "common/base/path.h"
#include "common/base/shell.h"
#include "common/system/files.h"
#include "gateway/agents/agents.h"
#include "gateway/bridge/contact.h"
#include "gateway/cli/command.h"
#include "gateway/daemon/configuration.h"
#include "gateway/daemon/control.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

enum {
    EXIT_CONFLICT = 3
};

static const Flag flags[] = {
    {"apply", "FILE", "merge them into FILE, only adding; exit status 3 on a conflict"},
    {"port", "PORT", "on Linux, use this loopback port instead of the project's own"},
    {0},
};

static const char *hook_flags(Invocation *invocation, const ServeOptions *options) {
    Arena *arena = invocation->arena;
    Text words = {.arena = arena};
    if (command_flag(invocation, "run-dir"))
        text_add_format(&words, " --run-dir %s",
                        shell_quote(arena, invocation->paths.run_directory));
    for (size_t i = 0; i < options->flags.count; i++) {
        const Pair *flag = &options->flags.items[i];
        text_add_format(&words, " --%s", flag->key);
        if (*flag->value)
            text_add_format(&words, " %s", shell_quote(arena, flag->value));
    }
    return text_string(&words);
}

static const char *find_hook(Invocation *invocation, const char *program, Needs *needs) {
    Arena *arena = invocation->arena;
    const Paths *paths = &invocation->paths;
    ServeOptions options;
    Policy *policy = NULL;
    Strings warnings = {0};
    const char *problem = serve_options_read(arena, paths->home, &invocation->flags, &options);
    if (problem || (problem = configuration_load(arena, paths, &options, &policy, &warnings)))
        return problem;
    bool exposed = configuration_exposes(arena, paths, policy, program);
    policy_unref(policy);
    if (exposed)
        return arena_format(arena,
                            "the agent could replace %s, and hooks run outside the sandbox; "
                            "install the program outside the project and run that copy",
                            program);
    needs->hook = arena_format(arena, "%s hook", shell_quote(arena, program));
    needs->hook_flags = hook_flags(invocation, &options);
    return NULL;
}

static const char *find_needs(const Agent *agent, Invocation *invocation, Needs *needs) {
    const Paths *paths = &invocation->paths;
    const char *program = paths_program(invocation->arena);
    if (!program)
        return "cannot tell where this program is";
    /* Outside the usual run directory, the allowed path might be an engine's own socket. */
    if (!CONTACT_NEEDED && !text_ends(paths->run_directory, "/" RUN_DIRECTORY))
        return "the sandbox may be opened only to a run directory that ends in " RUN_DIRECTORY;
    for (size_t kind = 0; kind < ENGINE_KINDS; kind++)
        needs->sockets[kind] = paths->sockets[kind];
    const char *problem = find_hook(invocation, program, needs);
    return problem || !CONTACT_NEEDED
               ? problem
               : agent->add_bridge_needs(invocation->arena, paths, program,
                                         command_flag(invocation, "port"), needs);
}

/* The agent may have planted a link, so neither the file nor its folder may be one. */
static const char *merge_into(const Agent *agent, Arena *arena, const char *path,
                              const Needs *needs, Merge *merge) {
    const char *parent = path_parent(arena, path), *name = path_name(path), *problem = NULL;
    (void)mkdir(parent, 0755);
    SCOPED(file_close) int folder = open(parent, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return errno == ELOOP || errno == ENOTDIR ? "its folder is a link or a file"
                                                  : strerror(errno);
    if (flock(folder, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return "another program has locked its folder; try again";
    Bytes before = bytes_of(""), again = before;
    int error = file_read(arena, folder, name, O_NOFOLLOW, SETTINGS_SIZE_MAX, &before);
    if (error && error != -ENOENT)
        return error == -ELOOP ? "it is a symbolic link" : strerror(-error);
    Json *content = agent->parse_settings(arena, before, &problem);
    if (!content || (problem = agent->merge_settings(arena, needs, content, merge)) ||
        !merge->changed)
        return problem;

    Text after = {.arena = arena};
    json_write_pretty(&after, content);
    /* An empty file is the sandbox's placeholder, and its mode is not the user's choice. */
    struct stat status = {.st_mode = 0600};
    if (before.length && fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return strerror(errno);
    /* Editors take no lock, so look whether one has saved the file meanwhile. */
    (void)file_read(arena, folder, name, O_NOFOLLOW, SETTINGS_SIZE_MAX, &again);
    if (arena->failed || !text_equals(before.data, again.data))
        return arena->failed ? "out of memory" : "it changed meanwhile; try again";
    error = file_replace_synced(folder, name, text_bytes(&after), status.st_mode & 0777);
    return error ? strerror(-error) : NULL;
}

static int print(Arena *arena, const Json *answer) {
    Text out = {.arena = arena};
    json_write_pretty(&out, answer);
    return command_print(&out);
}

static int apply(const Agent *agent, Invocation *invocation, const char *path, const Needs *needs) {
    Arena *arena = invocation->arena;
    const Paths *paths = &invocation->paths;
    Merge merge = {0};
    const char *problem = merge_into(agent, arena, path, needs, &merge);
    if (problem)
        return log_fail(EXIT_USAGE, "%s is unchanged: %s", path, problem);
    /* The settings deny writes to this folder. Were it absent, the sandbox would put a placeholder
     * file in its place. */
    (void)mkdir(path_join(arena, paths->project.root, LOCAL_DIRECTORY), 0700);

    Json *answer = json_new(arena, JSON_OBJECT);
    json_set_string(arena, answer, "path", path);
    json_set_string(arena, answer, "status", merge.changed ? "written" : "unchanged");
    json_set(answer, "added_env", merge.added_env);
    json_set(answer, "added_sockets", merge.added_sockets);
    json_set(answer, "added_hooks", merge.added_hooks);
    json_set(answer, "added_other", merge.added_other);
    json_set(answer, "conflicts", merge.conflicts);
    int status = print(arena, answer);
    return status == EXIT_SUCCESS && json_first(merge.conflicts) ? EXIT_CONFLICT : status;
}

static int run(Invocation *invocation) {
    Arena *arena = invocation->arena;
    const char *file = command_flag(invocation, "apply");
    const char *path = file ? paths_absolute(arena, invocation->paths.home, file) : NULL;
    const Agent *agent = agents_for_settings(arena, path);
    Needs needs = {0};
    const char *problem = find_needs(agent, invocation, &needs);
    if (problem)
        return log_fail(EXIT_USAGE, "%s", problem);
    if (path)
        return apply(agent, invocation, path, &needs);
    Json *answer = json_new(arena, JSON_OBJECT);
    agent->merge_settings(arena, &needs, json_ensure(arena, answer, "proposal", JSON_OBJECT),
                          &(Merge){0});
    return print(arena, answer);
}

const Command settings_command = {
    .name = "settings",
    .summary = "Print the Claude Code settings that this project needs, or merge them into a file",
    .flags = flags,
    .traits = COMMAND_SERVE_FLAGS,
    .run = run,
};
