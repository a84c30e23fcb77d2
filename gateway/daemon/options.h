/* The flags of `serve`, checked. */
#pragma once

#include "common/system/log.h"
#include "gateway/core/gateway.h"

/* A list of these ends with a NULL name. */
typedef struct {
    const char *name;  /* without the dashes */
    const char *value; /* what --help calls its value; NULL if it takes none */
    const char *help;  /* NULL hides it */
} Flag;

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
