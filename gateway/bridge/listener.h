/* The gateway's loopback port, which anyone on the machine can reach: it lets in links that prove
 * the secret, and bounds what all others can hold. */
#pragma once

#include "common/io/listener.h"
#include "gateway/bridge/contact.h"

enum {
    LINK_PEERS_MAX = 64
};

/* In a task. It takes over both lanes. */
typedef void LinkAdmit(Socket *in, Socket *out, void *data);

typedef struct {
    LinkAdmit *admit;
    void *data;
    Contact contact;
    Listener *listener; /* NULL while it is closed */
    struct Peer *waiting[LINK_PEERS_MAX];
    uint64_t arrivals;
} LinkListener;

/* Returns 0 or negative errno. */
int link_listener_open(LinkListener *server, const Contact *contact);
void link_listener_close(LinkListener *server);
