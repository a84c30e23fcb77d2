#include "gateway/buildkit/owned.h"

#include <string.h>

struct OwnedWaiter {
    const char *name;
    Task *task;
    OwnedWaiter *next;
};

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
    /* A woken task takes itself off the list, so the search starts again. */
    for (OwnedWaiter *waiter = owned->waiters; waiter;) {
        bool wanted = strcmp(waiter->name, name) == 0;
        if (wanted)
            task_wake(waiter->task);
        waiter = wanted ? owned->waiters : waiter->next;
    }
}

bool owned_await(Owned *owned, const char *name, uint64_t timeout) {
    if (owned_has(owned, name))
        return true;
    OwnedWaiter waiter = {name, task_current(), owned->waiters};
    owned->waiters = &waiter;
    task_wait(timeout);
    OwnedWaiter **link = &owned->waiters;
    while (*link != &waiter)
        link = &(*link)->next;
    *link = waiter.next;
    return owned_has(owned, name);
}
