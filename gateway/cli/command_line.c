#include "gateway/cli/command_line.h"

#include "common/system/files.h"
#include "gateway/cli/command.h"
#include "gateway/daemon/control.h"

#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    FLAGS_MAX = 40,
    FIRST_FLAG = 256 /* getopt's code for a flag is this plus its index */
};

typedef struct {
    const Flag *items[FLAGS_MAX];
    size_t count;
} FlagSet;

/* In the order of --help. */
static const Command *const commands[] = {&serve_command,  &stop_command,     &status_command,
                                          &env_command,    &policy_command,   &explain_command,
                                          &log_command,    &settings_command, &hook_command,
                                          &doctor_command, &bridge_command,   NULL};

static const Flag common_flags[] = {
    {"project", "DIR", "the project (default: the nearest one upward, else here)"},
    {"run-dir", "DIR", "where the sockets are (default: PROJECT/" RUN_DIRECTORY ")"},
    {"help", NULL, "show this help"},
    {0},
};

static FlagSet flags_of(const Command *command) {
    const Flag *lists[] = {
        command->flags, command->traits & COMMAND_SERVE_FLAGS ? serve_flags : NULL, common_flags};
    FlagSet set = {0};
    for (size_t i = 0; i < COUNT(lists); i++)
        for (const Flag *flag = lists[i]; flag && flag->name && set.count < FLAGS_MAX; flag++)
            set.items[set.count++] = flag;
    return set;
}

static void write_overview(Text *out) {
    text_add(out, "Usage: container-gateway COMMAND [OPTION]...\n\n"
                  "Lets a sandboxed coding agent use Docker and Podman, within its project.\n\n"
                  "Commands:\n");
    for (const Command *const *command = commands; *command; command++)
        text_add_format(out, "  %-10s%s\n", (*command)->name, (*command)->summary);
    text_add(out, "\nOptions:\n"
                  "  --help     show this help; after a command, that command's\n"
                  "  --version  show the version\n");
}

static void write_help(Text *out, const Command *command) {
    text_add_format(out, "Usage: container-gateway %s [OPTION]...%s%s\n\n%s.\n\nOptions:\n",
                    command->name, command->operands ? " " : "",
                    command->operands ? command->operands : "", command->summary);
    FlagSet set = flags_of(command);
    for (size_t i = 0; i < set.count; i++) {
        const Flag *flag = set.items[i];
        const char *form =
            arena_format(out->arena, "--%s %s", flag->name, flag->value ? flag->value : "");
        if (flag->help)
            text_add_format(out, "  %-27s %s\n", form, flag->help);
    }
}

static const char *parse(const Command *command, int argc, char **argv, Invocation *invocation) {
    Arena *arena = invocation->arena;
    FlagSet set = flags_of(command);
    struct option options[FLAGS_MAX + 1] = {0};
    for (size_t i = 0; i < set.count; i++)
        options[i] = (struct option){set.items[i]->name,
                                     set.items[i]->value ? required_argument : no_argument, NULL,
                                     FIRST_FLAG + (int)i};
    opterr = 0;
    for (int code; (code = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (code == '?' && optopt > 0 && optopt < FIRST_FLAG)
            return arena_format(arena, "unknown option -%c", optopt);
        if (code == '?')
            return arena_format(arena, "unknown option %s", argv[optind - 1]);
        if (code == ':')
            return arena_format(arena, "%s needs a value", argv[optind - 1]);
        const struct option *flag =
            &options[code == 'h' ? set.count - 1 : (size_t)code - FIRST_FLAG];
        /* An unset shell variable must not come to mean the working directory. */
        if (flag->has_arg && !*optarg)
            return arena_format(arena, "--%s has an empty value", flag->name);
        pairs_add(arena, &invocation->flags, flag->name, flag->has_arg ? optarg : "");
    }
    for (int i = optind; i < argc; i++)
        strings_add(arena, &invocation->operands, argv[i]);
    if (optind < argc && !command->operands)
        return arena_format(arena, "unexpected argument `%s`", argv[optind]);
    return arena->failed ? "out of memory" : NULL;
}

static int run(Arena *arena, const Command *command, int argc, char **argv) {
    Invocation invocation = {.arena = arena};
    const char *problem = parse(command, argc, argv, &invocation);
    if (problem)
        return log_fail(EXIT_USAGE, "%s; see `container-gateway %s --help`", problem,
                        command->name);
    if (command_flag(&invocation, "help")) {
        Text help = {.arena = arena};
        write_help(&help, command);
        return command_print(&help);
    }
    problem = command->traits & COMMAND_NO_PATHS ? NULL : command_find_paths(&invocation);
    return problem ? log_fail(EXIT_USAGE, "%s", problem) : command->run(&invocation);
}

static const Command *find_command(const char *name) {
    const Command *const *command = commands;
    while (*command && !text_equals((*command)->name, name))
        command++;
    return *command;
}

int command_main(int argc, char **argv) {
    SCOPED(arena_deinit) Arena arena = {0};
    (void)signal(SIGPIPE, SIG_IGN);
    const char *word = argc > 1 ? argv[1] : "";
    const Command *command = find_command(word);
    if (command) {
        int status = run(&arena, command, argc - 1, argv + 1);
        return command->traits & COMMAND_NEVER_FAILS ? EXIT_SUCCESS : status;
    }
    Text out = {.arena = &arena};
    if (text_equals(word, "--version") || text_equals(word, "version")) {
        text_add(&out, "container-gateway " GATEWAY_VERSION "\n");
    } else if (argc > 2 && text_equals(word, "help") && find_command(argv[2])) {
        write_help(&out, find_command(argv[2]));
    } else if (!*word || text_among(word, "--help -h help")) {
        write_overview(&out);
    } else {
        return log_fail(EXIT_USAGE, "%s; see `container-gateway --help`",
                        *word == '-' ? "the command comes first, then its options"
                                     : arena_format(&arena, "unknown command `%s`", word));
    }
    if (*word)
        return command_print(&out);
    (void)file_write_all(STDERR_FILENO, text_bytes(&out));
    return EXIT_USAGE;
}
