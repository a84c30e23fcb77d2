/* What the checks of `container-gateway doctor` share. They run in a task. */
#pragma once

#include "gateway/commands/configuration.h"
#include "gateway/commands/daemon.h"

typedef struct {
    Arena *arena;
    const Paths *paths;
    ServeOptions options;
    DaemonState daemon;
    bool sandboxed;
    uint16_t bridge_port;          /* where this command's bridge listens; 0 without one */
    Strings sockets[ENGINE_KINDS]; /* those of engines that exist on the machine */
    Json *checks;
} Doctor;

void doctor_pass(Doctor *doctor, const char *name, const char *detail);
void doctor_fail(Doctor *doctor, const char *name, const char *detail, const char *fix);

/* The gateway, its engines, and an allowed and a refused request. */
void doctor_check_live(Doctor *doctor);
/* The variables, the sandbox's way to the gateway, and settings that go round it. */
void doctor_check_settings(Doctor *doctor);
