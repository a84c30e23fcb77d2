/* Running under a service manager: systemd's socket activation and readiness, and launchd. */
#pragma once

#include "policy/engine.h"

enum {
    PASSED_SOCKETS_MAX = 8
};

typedef struct {
    bool managed;
    const char *notify_socket;
    struct PassedSocket {
        int fd;
        EngineKind kind; /* by its name; else DEFAULT_ENGINE */
        const char *path;
    } sockets[PASSED_SOCKETS_MAX];
    size_t socket_count;
} ServiceManager;

/* Takes what the manager passed out of the environment. Returns NULL or the problem. */
const char *service_manager_take(Arena *arena, ServiceManager *manager);
/* Tells the manager, if it listens: "READY=1", "STOPPING=1". */
void service_manager_notify(const ServiceManager *manager, const char *state);
