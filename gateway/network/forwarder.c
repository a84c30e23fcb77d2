#include "gateway/network/forwarder.h"

#include "common/io/tcp.h"
#include "common/io/tunnel.h"
#include "common/system/files.h"
#include "common/system/log.h"
#include "gateway/network/state.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    FORWARDERS_MAX = 64,
    CONNECT_TIMEOUT_MS = 2000
};

typedef struct Forwarder {
    Gateway *gateway;
    Listener *listener;
    struct in_addr address;
    in_addr_t mask;
    int port;
    struct Forwarder *next;
} Forwarder;

typedef struct {
    Gateway *gateway;
    Socket *container;
    int port;
} Incoming;

int forwarder_connect(const char *address, int port, Socket **out) {
    return tcp_connect(address, (uint16_t)port, CONNECT_TIMEOUT_MS, out);
}

static void note_activity(void *data) {
    Gateway *gateway = data;
    gateway->last_active = uv_now(task_loop());
}

static void forward(void *data) {
    Incoming incoming = *(const Incoming *)data;
    Socket *proxy = NULL;
    note_activity(incoming.gateway);
    if (forwarder_connect(PROXY_ADDRESS, incoming.port, &proxy) == 0)
        tunnel_start(incoming.container, proxy, note_activity, incoming.gateway);
    else
        socket_close(incoming.container);
}

/* Linux answers for any of its addresses on every interface, so the peer is checked. */
static void on_connection(Socket *socket, void *data) {
    const Forwarder *forwarder = data;
    struct sockaddr_in peer = {0};
    socklen_t length = sizeof peer;
    Incoming incoming = {forwarder->gateway, socket, forwarder->port};
    if (getpeername(socket_fd(socket), (struct sockaddr *)&peer, &length) < 0 ||
        ((peer.sin_addr.s_addr ^ forwarder->address.s_addr) & forwarder->mask) ||
        task_start_with_copy(forward, &incoming, sizeof incoming) < 0)
        socket_close(socket);
}

/* Takes the forwarder that matches off the list. Networks come and go with Compose projects, so
 * when the list is full the least recently used one is closed. */
static Forwarder *take_matching(Network *state, const Forwarder *wanted) {
    size_t count = 0;
    for (Forwarder **link = &state->forwarders; *link; link = &(*link)->next) {
        Forwarder *forwarder = *link;
        bool matches =
            forwarder->address.s_addr == wanted->address.s_addr && forwarder->port == wanted->port;
        if (!matches && ++count < FORWARDERS_MAX)
            continue;
        *link = forwarder->next;
        if (matches)
            return forwarder;
        listener_close(forwarder->listener);
        free(forwarder);
        break;
    }
    return NULL;
}

static int start_forwarding(Network *state, const Forwarder *wanted) {
    Forwarder *forwarder = take_matching(state, wanted);
    if (!forwarder) {
        int fd = tcp_listen(inet_ntoa(wanted->address), (uint16_t)wanted->port);
        if (fd < 0)
            return fd;
        forwarder = malloc(sizeof *forwarder);
        if (!forwarder) {
            file_close(&fd);
            return -ENOMEM;
        }
        *forwarder = *wanted;
        forwarder->listener = listener_open(fd, on_connection, forwarder);
        if (!forwarder->listener) {
            free(forwarder);
            return -ENOMEM;
        }
    }
    forwarder->mask = wanted->mask;
    forwarder->next = state->forwarders;
    state->forwarders = forwarder;
    return 0;
}

const char *forwarder_open(Gateway *gateway, Arena *arena, const char *subnet,
                           const char *address) {
    Forwarder wanted = {.gateway = gateway, .port = gateway->egress.port};
    Strings parts = strings_split(arena, subnet ? subnet : "", '/');
    int64_t bits = 0;
    bool given = address && *address;
    if (parts.count != 2 || !text_to_integer(parts.items[1], &bits) || bits < 1 || bits > 32 ||
        inet_pton(AF_INET, given ? address : parts.items[0], &wanted.address) != 1)
        return NULL;
    wanted.mask = htonl(UINT32_MAX << (32 - bits));
    if (!given)
        wanted.address.s_addr = htonl(ntohl(wanted.address.s_addr & wanted.mask) + 1);
    int error = start_forwarding(gateway->network, &wanted);
    /* In use: the proxy itself listens there, or another project's gateway forwards. */
    if (!error || error == -EADDRINUSE)
        return arena_copy(arena, inet_ntoa(wanted.address));
    log_say(LOG_WARNING, "cannot forward to the egress proxy from %s: %s", subnet,
            strerror(-error));
    return NULL;
}
