/* The Claude Code settings that a project needs, and how they join what the user has. No I/O. */
#pragma once

#include "policy/judge.h"

typedef struct {
    const char *hook;       /* the program and its command, as a shell reads them */
    const char *hook_flags; /* what follows that, with a space before each word; may be "" */
    const char *sockets[ENGINE_KINDS];
    const char *port_entry;     /* for `allowedDomains`; NULL where the sockets can be allowed */
    const char *chosen_port;    /* NULL for the project's own */
    const char *hidden_program; /* the program, if the sandbox could not read it; else NULL */
} Needs;

/* The variable that points each engine's clients at a socket. */
const char *proposal_variable(EngineKind kind);
Json *proposal_build(Arena *arena, const Needs *needs);

typedef struct {
    Json *added_env;                                 /* an object */
    Json *added_sockets, *added_hooks, *added_other; /* lists */
    Json *conflicts;                                 /* name: {current, proposed} */
    bool changed;
} Merge;

/* Adds to @content what it lacks, and changes nothing that it has. Returns NULL, or the problem
 * if something in it has the wrong type: then @content must not be used. */
const char *proposal_merge(Arena *arena, const Needs *needs, Json *content, Merge *merge);
