/* What `serve` runs with: its flags, checked, and the policy that they lead to. */
#pragma once

#include "common/system/log.h"
#include "gateway/commands/command.h"
#include "gateway/gateway.h"

extern const Flag serve_flags[];

typedef struct {
    Pairs flags; /* those of serve_flags that were given, with paths made absolute */
    bool seeks[ENGINE_KINDS];
    const char *engine_sockets[ENGINE_KINDS]; /* NULL: discovered */
    const char *policy_file;                  /* NULL: the default */
    const char *pid_file;
    Strings extra_roots;
    uint64_t idle_timeout, backend_timeout; /* milliseconds; an idle time-out of 0 is none */
    LogLevel log_level;
    EgressSetup egress;
} ServeOptions;

/* Ignores flags that are not `serve`'s. Returns NULL or the problem. */
const char *serve_options_read(Arena *arena, const char *home, const Pairs *flags,
                               ServeOptions *options);
/* Flags as a list of "--name=value", and back. */
Json *serve_flags_encode(Arena *arena, const Pairs *flags);
Pairs serve_flags_decode(Arena *arena, const Json *list);

/* Reads the policy, resolves its roots and refuses what would be unsafe to serve. Gives a
 * reference in *@out, and adds to @warnings. Returns NULL or the problem. */
const char *configuration_load(Arena *arena, const Paths *paths, const ServeOptions *options,
                               Policy **out, Strings *warnings);
/* The project and the writable extra roots: all that the agent can change. */
Strings configuration_writable_roots(Arena *arena, const Paths *paths, const Policy *policy);
/* Whether the agent could change the absolute @path, or where it leads. */
bool configuration_exposes(Arena *arena, const Paths *paths, const Policy *policy,
                           const char *path);
