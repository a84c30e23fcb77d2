/* A project's gateway as a session is to find it, whether it runs yet or not. */
#pragma once

#include "common/base/lists.h"
#include "gateway/state/paths.h"

typedef struct {
    const Paths *paths;
    bool running;
    /* A daemon that runs may have other flags and another environment than this process. */
    const char *sockets[ENGINE_KINDS];
    const char *runtime_directory;
    const char *engine_sockets[ENGINE_KINDS]; /* those that it uses; NULL for the others */
    Pairs variables;                          /* that point clients at the sockets */
} GatewayView;
