/* The public sockets, in a directory that the agent may delete or swap at any moment. */
#pragma once

#include "common/system/directory.h"
#include "gateway/exchange/accept.h"
#include "gateway/state/paths.h"

#include <sys/stat.h>

typedef struct {
    const Paths *paths;
    struct PublicSocket {
        Endpoint *endpoint; /* NULL if this kind is not served */
        Listener *listener; /* NULL for one that a service manager made */
        struct stat file;   /* zeroed until it is there */
    } sockets[ENGINE_KINDS];
} RunDirectory;

/* Takes the socket file that is there now as a service manager's: neither replaced nor removed. */
void run_directory_adopt(RunDirectory *run, EngineKind kind);
/* Whether each socket's path still leads to it. */
bool run_directory_intact(const RunDirectory *run);
/* Makes the directory and each socket that is missing. @roots is all that the agent can change.
 * Returns NULL or the problem. */
const char *run_directory_listen(Arena *arena, RunDirectory *run, const Strings *roots,
                                 DirectoryMode mode);
/* Stops listening, and removes the sockets that it made. */
void run_directory_close(Arena *arena, RunDirectory *run, const Strings *roots);
