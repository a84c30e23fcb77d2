/* gateway/agents/base: the table that each coding agent fills in, and the values that pass through
 * it. It knows no agent by name. An Agent is a constant, and its results live in the caller's
 * arena. */
#pragma once

#include "gateway/agents/base/doctor.h"
#include "policy/mounts/denials.h"

#include <sys/types.h>

enum {
    SETTINGS_SIZE_MAX = 2 * 1024 * 1024
};

/* What the gateway needs in an agent's settings. */
typedef struct {
    const char *hook;       /* the program and its command, as a shell reads them */
    const char *hook_flags; /* what follows that, with a space before each word; may be "" */
    const char *sockets[ENGINE_KINDS];
    const char *port_entry;     /* for `allowedDomains`; NULL where the sockets can be allowed */
    const char *chosen_port;    /* NULL for the project's own */
    const char *hidden_program; /* the program, if the sandbox could not read it; else NULL */
} Needs;

/* What was added to a settings file. */
typedef struct {
    Json *added_env;                                 /* an object */
    Json *added_sockets, *added_hooks, *added_other; /* lists */
    Json *conflicts;                                 /* name: {current, proposed} */
    bool changed;
} Merge;

typedef enum {
    HOOK_OTHER,
    HOOK_SESSION_START,
    HOOK_SESSION_END,
    HOOK_COMMAND_FAILED
} HookKind;

typedef struct {
    HookKind kind;
    const char *session;
    const char *project; /* NULL if the agent does not say */
    pid_t pid;           /* of the agent; 0 if unknown */
    bool continues;      /* HOOK_SESSION_END: another session of that process follows */
    const char *output;  /* HOOK_COMMAND_FAILED */
} HookEvent;

/* The functions that return a string give NULL, or the problem in words. */
typedef struct {
    const char *settings_folder;  /* in a project */
    const char *sandbox_variable; /* set inside its sandbox */

    /* Reading its settings */
    const char *(*read_denials)(Arena *arena, const char *home, const char *root, Denials *denials);
    /* Sets *@port to the bridge's port if the settings let the sandbox reach it. */
    const char *(*read_bridge_port)(Arena *arena, const char *home, const char *root,
                                    uint16_t *port);
    /* Adds its findings to those of `doctor`. In a task. */
    void (*check_settings)(Doctor *doctor);

    /* Proposing settings */
    /* Adds to @needs how its sandbox reaches the bridge and @program. @port may be NULL. */
    const char *(*add_bridge_needs)(Arena *arena, const Paths *paths, const char *program,
                                    const char *port, Needs *needs);
    Json *(*parse_settings)(Arena *arena, Bytes text, const char **problem);
    /* Adds to @content what it lacks, and changes nothing that it has. */
    const char *(*merge_settings)(Arena *arena, const Needs *needs, Json *content, Merge *merge);

    /* Answering its hooks */
    /* False if @input is not from this agent. */
    bool (*read_hook)(const Json *input, HookEvent *event);
    /* Points the commands of the session that is starting at the gateway. */
    const char *(*set_up_session)(Arena *arena, const GatewayView *gateway);
    /* Writes a hook's output, so that the agent is told @message. */
    void (*write_hook_output)(Text *out, HookKind kind, const char *message);
} Agent;
