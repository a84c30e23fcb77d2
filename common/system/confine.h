/* On Linux, gives up for good what the daemon does not need. Children inherit it. */
#pragma once

#include "common/base/lists.h"

typedef struct {
    Strings writable;          /* directories, with all beneath them */
    const char *socket_parent; /* where directories and sockets may be made, and no more; or NULL */
    const char *editable;      /* where files may be changed, but not made or removed; or NULL */
} Confinement;

/* Call it before any thread starts. Returns whether Landlock now limits writes. */
bool confine(const Confinement *confinement);
