/* What the checks of `container-gateway doctor` are given, and where they leave their findings. */
#pragma once

#include "gateway/agents/base/view.h"

typedef struct {
    Arena *arena;
    GatewayView gateway;
    bool sandboxed;
    uint16_t bridge_port;          /* where this command's bridge listens; 0 without one */
    Strings sockets[ENGINE_KINDS]; /* those of engines that exist on the machine */
    Json *checks;
} Doctor;

void doctor_pass(Doctor *doctor, const char *name, const char *detail);
void doctor_fail(Doctor *doctor, const char *name, const char *detail, const char *fix);
