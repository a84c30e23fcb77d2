#include "gateway/builds/builds.h"

#include <errno.h>
#include <stdlib.h>

/* A client opens its session and starts its build at the same time. */
enum {
    SESSION_WAIT_MS = 5000
};

int builds_open(Gateway *gateway) {
    gateway->builds = calloc(1, sizeof *gateway->builds);
    return gateway->builds ? 0 : -ENOMEM;
}

bool builds_owns_session(const Gateway *gateway, const char *id) {
    return owned_await(&gateway->builds->sessions, id, SESSION_WAIT_MS);
}
