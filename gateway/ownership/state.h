/* The state of this service. */
#pragma once

#include "gateway/core/gateway.h"
#include "gateway/ownership/known.h"

typedef struct Objects {
    Known known;
    /* A volume has no ID, and Podman removes a network by name. Such a name must not pass to
     * another owner between a check and its use. */
    TaskLock names_lock;
    TaskLock count_lock; /* from counting the containers for limits.containers to the create */
    struct Import *imports;
    unsigned anonymous_added; /* since the records were last tidied */
} Objects;

static inline Known *known_of(const Context *context) {
    return &context->gateway->objects->known;
}
