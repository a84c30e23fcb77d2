/* Running under a service manager: systemd's socket activation and readiness, and launchd. */
#pragma once

#include "policy/judge.h"

enum {
    SERVICE_SOCKETS_MAX = 8
};

typedef struct {
    bool managed;
    const char *notify_socket;
    struct ServiceSocket {
        int fd;
        EngineKind kind; /* Podman's if it is named podman.sock */
        const char *path;
    } sockets[SERVICE_SOCKETS_MAX];
    size_t socket_count;
} Service;

/* Takes what the manager passed out of the environment. Returns NULL or the problem. */
const char *service_take(Arena *arena, Service *service);
/* Tells the manager, if it listens: "READY=1", "STOPPING=1". */
void service_notify(const Service *service, const char *state);
