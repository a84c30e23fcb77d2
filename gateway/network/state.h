/* The state of this service. */
#pragma once

#include "backends/engine/objects.h"

enum {
    NETWORK_NAME_SIZE = 256,
    NETWORK_NAMES_KEPT = 16
};

typedef struct Network {
    TaskLock lock; /* over making and removing the project's network */
    bool may_exist[ENGINE_KINDS], sweeping;
    uint64_t needed_at; /* uv_now */
    /* A cache. The name is "" for a network that is gone. */
    struct {
        char id[ID_LENGTH + 1], name[NETWORK_NAME_SIZE];
    } names[NETWORK_NAMES_KEPT];
    size_t names_added;
    struct Forwarder *forwarders;
} Network;
