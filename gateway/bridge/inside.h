/* The bridge's end inside the Linux sandbox: it listens there for the clients and on the mirrored
 * ports, and carries each connection over a link to the gateway. */
#pragma once

#include "common/io/listener.h"
#include "common/io/sync.h"
#include "gateway/bridge/dialer.h"
#include "gateway/bridge/link.h"

typedef struct Inside Inside;

typedef struct {
    Inside *inside;
    FrameType type; /* 0 for a free slot */
    uint32_t value;
    int fd;
    Listener *listener;
} InsidePort;

struct Inside {
    Dialer dialer;
    int ready; /* closed once the ports are mirrored, or cannot be; -1 for none */

    InsidePort apis[ENGINE_KINDS], mirrors[FRAME_PORTS_MAX];
    bool serving;
    Link *link;
    TaskLock connecting;
    uint64_t attempts;
    char problem[512]; /* why the last attempt failed */
};

/* These two need no event loop, so they can come before a fork. */

/* Returns 0 or negative errno: -EADDRINUSE where a bridge already runs. */
int inside_listen(Inside *inside);
/* Listens on these ports, as far as they are free, and on no others. */
void inside_mirror(Inside *inside, const Ports *ports);

/* A TaskBody that never returns: the process ends with the sandbox. */
void inside_serve(void *data);
