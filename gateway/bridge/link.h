/* Many connections over one authenticated way through the sandbox's proxy, where a connection
 * costs milliseconds and loses its half-close. Both ends of the bridge run this.
 *
 * A link has two lanes, one for each direction. The proxy's relays leave Nagle's algorithm on, so
 * a second small write would wait 40 ms for a delayed acknowledgement. The reader of a lane
 * therefore answers each read with one byte, which carries that acknowledgement. */
#pragma once

#include "common/io/socket.h"
#include "gateway/bridge/frame.h"

enum {
    LINK_STREAMS_MAX = 1024
};

typedef struct Link Link;

typedef struct {
    /* In a task of the stream's own: the connection that an open frame asks for, or NULL.
     * Unset at the end that opens streams. */
    Socket *(*dial)(const Frame *frame, void *data);
    /* Takes FRAME_PORTS and FRAME_MIRRORED, without waiting. False ends the link. */
    bool (*notice)(Link *link, const Frame *frame, void *data);
    void *data;
} LinkOwner;

/* Takes over both lanes, also on failure (NULL). The caller holds the one reference. */
Link *link_new(Socket *in, Socket *out, const LinkOwner *owner);
Link *link_ref(Link *link);
void link_unref(Link *link);
/* In a task: serves the link until it ends, and cuts its streams. */
void link_run(Link *link);
/* Makes link_run return, from the loop. */
void link_cut(Link *link);

/* These run in a task, and wait while the peer is slow. */

void link_send(Link *link, const Frame *frame);
/* Carries @socket, which it takes over, as a new stream. */
void link_open(Link *link, FrameType type, uint32_t value, Socket *socket);
