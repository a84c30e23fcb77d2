/* How a command is declared, and what it is given. */
#pragma once

#include "gateway/daemon/options.h"
#include "gateway/state/paths.h"

typedef struct {
    Arena *arena;
    Pairs flags; /* in the order given, by full name; one that takes no value has "" */
    Strings operands;
    Paths paths; /* from --project and --run-dir, which every command takes */
} Invocation;

enum {
    COMMAND_SERVE_FLAGS = 1 << 0, /* also takes the flags of `serve` */
    COMMAND_NO_PATHS = 1 << 1,    /* `paths` is left zeroed: see command_find_paths */
    COMMAND_NEVER_FAILS = 1 << 2, /* exits 0 whatever happens, bad usage included */
};

typedef struct {
    const char *name;
    const char *summary;  /* one line, without a full stop */
    const char *operands; /* as --help shows them; NULL if it takes none */
    const Flag *flags;    /* may be NULL */
    unsigned traits;
    int (*run)(Invocation *invocation); /* gives the exit status; not in a task: see task_run */
} Command;

extern const Command serve_command, stop_command, status_command, env_command, policy_command,
    explain_command, log_command, settings_command, hook_command, doctor_command, bridge_command;

/* The last value given, or NULL. */
const char *command_flag(const Invocation *invocation, const char *name);
/* Fills in `paths`. Returns NULL or the problem. */
const char *command_find_paths(Invocation *invocation);
/* Writes @text to standard output. Gives the exit status: a failure if it could not be written,
 * or if its arena has failed. */
int command_print(const Text *text);
