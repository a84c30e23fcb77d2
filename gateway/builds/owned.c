#include "gateway/builds/owned.h"

#include <string.h>

bool owned_has(const Owned *owned, const char *name) {
    for (size_t i = 0; i < owned->added && i < OWNED_MAX; i++)
        if (strcmp(owned->names[i], name) == 0)
            return true;
    return false;
}

void owned_add(Owned *owned, const char *name) {
    size_t size = strlen(name) + 1;
    if (size > OWNED_NAME_SIZE || owned_has(owned, name))
        return;
    memcpy(owned->names[owned->added++ % OWNED_MAX], name, size);
    task_broadcast(&owned->grown);
}

bool owned_await(Owned *owned, const char *name, uint64_t timeout) {
    for (uint64_t deadline = task_deadline(timeout); !owned_has(owned, name);)
        if (!task_await(&owned->grown, task_time_left(deadline)))
            return false;
    return true;
}
