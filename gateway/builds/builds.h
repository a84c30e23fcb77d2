/* gateway/builds: what all of a project's BuildKit connections share. It uses gateway/core, and
 * owns the lists of the project's sessions and blobs. The calls themselves are served in
 * gateway/handlers/buildkit. */
#pragma once

#include "gateway/builds/owned.h"
#include "gateway/core/gateway.h"

typedef struct Builds {
    size_t calls; /* under way */
    size_t held;  /* bytes, in the requests of those calls */
    Owned sessions, blobs;
} Builds;

int builds_open(Gateway *gateway);
/* In a task: whether this project has opened the session @id, or does so within a few seconds. */
bool builds_owns_session(const Gateway *gateway, const char *id);
