#include "gateway/bridge/listener.h"

#include "common/io/tcp.h"
#include "gateway/bridge/handshake.h"

#include <errno.h>
#include <string.h>

typedef struct Peer {
    LinkListener *server;
    Socket *socket;
    uint64_t arrival;
    Greeting greeting;
    Task *proven; /* waits for the link's other lane */
} Peer;

/* When all slots are taken, the oldest peer is dropped. So connections that never prove the secret
 * cannot lock anyone out. */
static Peer **take_slot(LinkListener *server) {
    Peer **oldest = NULL;
    for (Peer **slot = server->waiting; slot < server->waiting + LINK_PEERS_MAX; slot++) {
        if (!*slot)
            return slot;
        if (!oldest || (*oldest)->proven ||
            (!(*slot)->proven && (*slot)->arrival < (*oldest)->arrival))
            oldest = slot;
    }
    socket_abort((*oldest)->socket);
    return oldest;
}

static Peer **find_other_lane(LinkListener *server, const Greeting *greeting) {
    for (size_t i = 0; i < LINK_PEERS_MAX; i++) {
        Peer *other = server->waiting[i];
        if (other && other->proven && other->greeting.lane != greeting->lane &&
            memcmp(other->greeting.link, greeting->link, sizeof greeting->link) == 0)
            return &server->waiting[i];
    }
    return NULL;
}

static void greet_peer(void *data) {
    Peer peer = *(Peer *)data;
    LinkListener *server = peer.server;
    Peer **slot = take_slot(server);
    *slot = &peer;
    bool proven = handshake_answer(peer.socket, &server->contact, &peer.greeting);
    Peer **other_slot = proven ? find_other_lane(server, &peer.greeting) : NULL;
    Peer *other = other_slot ? *other_slot : NULL;
    if (proven && !other) {
        peer.proven = task_current();
        task_wait(HANDSHAKE_TIMEOUT);
    }
    if (*slot == &peer)
        *slot = NULL;
    if (!other || !server->listener) {
        socket_close(peer.socket);
        return;
    }
    Socket *lanes[LANES] = {0};
    lanes[peer.greeting.lane] = peer.socket;
    lanes[other->greeting.lane] = other->socket;
    other->socket = NULL;
    *other_slot = NULL;
    task_wake(other->proven);
    server->admit(lanes[LANE_TO_GATEWAY], lanes[LANE_TO_SANDBOX], server->data);
}

static void on_connection(Socket *socket, void *data) {
    LinkListener *server = data;
    tcp_hurry(socket);
    Peer peer = {.server = server, .socket = socket, .arrival = server->arrivals++};
    if (task_start_with_copy(greet_peer, &peer, sizeof peer) < 0)
        socket_close(socket);
}

int link_listener_open(LinkListener *server, const Contact *contact) {
    int fd = tcp_listen(CONTACT_ADDRESS, contact->port);
    if (fd < 0)
        return fd;
    server->contact = *contact;
    server->listener = listener_open(fd, on_connection, server);
    return server->listener ? 0 : -ENOMEM;
}

void link_listener_close(LinkListener *server) {
    if (server->listener)
        listener_close(server->listener);
    server->listener = NULL;
}
