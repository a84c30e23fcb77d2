#include "gateway/bridge/bridge.h"

#include "backends/search.h"
#include "common/base/path.h"
#include "common/io/tcp.h"
#include "common/system/files.h"
#include "common/system/log.h"
#include "gateway/bridge/link.h"
#include "gateway/bridge/listener.h"
#include "gateway/bridge/published.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SANDBOXES_MAX = 64,
    MIRROR_TIMEOUT = 2000, /* a stopped bridge must not hold up a start */
    DIAL_TIMEOUT = 10000
};

typedef struct Bridge Bridge;

/* One engine's ports. */
typedef struct {
    Bridge *bridge;
    Engine *engine;
    Published published;
    TaskLock lock;
    uint64_t fetches;
    bool watched;
} Source;

/* One connected bridge. */
typedef struct {
    Bridge *bridge;
    Link *link;        /* NULL for a free slot */
    uint32_t mirrored; /* the last serial that it confirmed */
} Sandbox;

struct Bridge {
    Gateway *gateway;
    LinkListener server;
    Source sources[ENGINE_KINDS];
    Sandbox sandboxes[SANDBOXES_MAX];
    Ports ports; /* of all sources */
    uint32_t serial;
    TaskLock announcing;
    Task *announcer; /* waits for the sandboxes to confirm */
};

/* A bridge that starts reads this file, and so listens before it has reached the gateway. */
static void store_ports(const Gateway *gateway, const Ports *ports) {
    SCOPED(arena_deinit) Arena arena = {0};
    const char *path = path_join(&arena, gateway->runtime_directory, CONTACT_PORTS_FILE);
    char storage[2 * FRAME_PORTS_MAX];
    if (!ports || file_replace(AT_FDCWD, path, ports_encode(ports, storage), 0600) < 0)
        unlink(path);
}

static void send_ports(void *data) {
    Sandbox *sandbox = data;
    if (!sandbox->link)
        return;
    Link *link = link_ref(sandbox->link);
    char storage[2 * FRAME_PORTS_MAX];
    link_send(link, &(Frame){.type = FRAME_PORTS,
                             .value = sandbox->bridge->serial,
                             .payload = ports_encode(&sandbox->bridge->ports, storage)});
    link_unref(link);
}

static bool all_mirror(const Bridge *bridge) {
    for (size_t i = 0; i < SANDBOXES_MAX; i++)
        if (bridge->sandboxes[i].link && bridge->sandboxes[i].mirrored != bridge->serial)
            return false;
    return true;
}

static void wake_announcer(Bridge *bridge) {
    if (bridge->announcer && all_mirror(bridge))
        task_wake(bridge->announcer);
}

/* Returns once every sandbox mirrors what the sources hold. */
static void announce(Bridge *bridge) {
    SCOPED(task_unlock) TaskLock *held = task_lock(&bridge->announcing);
    Ports ports = {0};
    for (size_t kind = 0; kind < ENGINE_KINDS; kind++) {
        const Ports *own = &bridge->sources[kind].published.ports;
        for (size_t i = 0; i < own->count && ports.count < FRAME_PORTS_MAX; i++)
            ports.items[ports.count++] = own->items[i];
    }
    if (bridge->serial && ports.count == bridge->ports.count &&
        memcmp(ports.items, bridge->ports.items, sizeof ports.items) == 0)
        return;
    bridge->ports = ports;
    bridge->serial++;
    store_ports(bridge->gateway, bridge->server.listener ? &ports : NULL);
    for (size_t i = 0; i < SANDBOXES_MAX; i++)
        if (bridge->sandboxes[i].link)
            (void)task_start(send_ports, &bridge->sandboxes[i]);
    if (all_mirror(bridge))
        return;
    bridge->announcer = task_current();
    task_wait(MIRROR_TIMEOUT);
    bridge->announcer = NULL;
}

/* Afterwards the source is no older than this call. Callers that queue up share one look-up. */
static void refresh(Source *source) {
    uint64_t seen = source->fetches;
    SCOPED(task_unlock) TaskLock *held = task_lock(&source->lock);
    if (source->fetches != seen)
        return;
    source->fetches++;
    published_fetch(source->engine, &source->bridge->gateway->project, &source->published);
}

static void on_change(void *data) {
    Source *source = data;
    refresh(source);
    announce(source->bridge);
}

static void watch(void *data) {
    Source *source = data;
    Gateway *gateway = source->bridge->gateway;
    if (engine_ready(source->engine))
        published_watch(source->engine, &gateway->project, &source->published, on_change, source);
    source->published.ports.count = 0;
    announce(source->bridge);
    source->watched = false;
}

static void watch_engines(Bridge *bridge) {
    for (size_t kind = 0; kind < ENGINE_KINDS; kind++)
        if (bridge->gateway->engines[kind].enabled && !bridge->sources[kind].watched)
            bridge->sources[kind].watched = task_start(watch, &bridge->sources[kind]) == 0;
}

/* Asks the engine again, since another program may have the port of a container that has ended. */
static Socket *dial_port(Bridge *bridge, uint32_t port) {
    for (Source *source = bridge->sources; source < bridge->sources + ENGINE_KINDS; source++) {
        if (!published_address(&source->published, port))
            continue;
        refresh(source);
        const char *address = published_address(&source->published, port);
        Socket *socket = NULL;
        if (address && tcp_connect(address, (uint16_t)port, DIAL_TIMEOUT, &socket) == 0)
            return socket;
    }
    return NULL;
}

static Socket *dial_api(Gateway *gateway, uint32_t kind) {
    uv_os_sock_t ends[2];
    if (kind >= ENGINE_KINDS ||
        uv_socketpair(SOCK_STREAM, 0, ends, UV_NONBLOCK_PIPE, UV_NONBLOCK_PIPE) < 0)
        return NULL;
    Socket *served = socket_open(ends[0]);
    if (served)
        gateway->serve_client(served, gateway->endpoints[kind]);
    return socket_open(ends[1]);
}

static Socket *dial(const Frame *frame, void *data) {
    Bridge *bridge = ((Sandbox *)data)->bridge;
    return frame->type == FRAME_OPEN_API ? dial_api(bridge->gateway, frame->value)
                                         : dial_port(bridge, frame->value);
}

static bool notice(Link *link, const Frame *frame, void *data) {
    (void)link;
    Sandbox *sandbox = data;
    sandbox->mirrored = frame->value;
    wake_announcer(sandbox->bridge);
    return frame->type == FRAME_MIRRORED;
}

static void serve_sandbox(Socket *in, Socket *out, void *data) {
    Bridge *bridge = data;
    Sandbox *sandbox = bridge->sandboxes;
    while (sandbox < bridge->sandboxes + SANDBOXES_MAX && sandbox->link)
        sandbox++;
    Link *link = link_new(in, out, &(LinkOwner){dial, notice, sandbox});
    if (link && sandbox < bridge->sandboxes + SANDBOXES_MAX) {
        *sandbox = (Sandbox){.bridge = bridge, .link = link};
        if (bridge->serial)
            send_ports(sandbox);
        watch_engines(bridge);
        link_run(link);
        sandbox->link = NULL;
        wake_announcer(bridge);
    }
    if (link)
        link_unref(link);
}

static void close_port(Bridge *bridge) {
    link_listener_close(&bridge->server);
    for (size_t i = 0; i < SANDBOXES_MAX; i++)
        if (bridge->sandboxes[i].link)
            link_cut(bridge->sandboxes[i].link);
    store_ports(bridge->gateway, NULL);
}

static Bridge *bridge_new(Gateway *gateway) {
    Bridge *bridge = calloc(1, sizeof *bridge);
    if (!bridge)
        return NULL;
    bridge->gateway = gateway;
    bridge->server.admit = serve_sandbox;
    bridge->server.data = bridge;
    for (size_t kind = 0; kind < ENGINE_KINDS; kind++) {
        bridge->sources[kind].bridge = bridge;
        bridge->sources[kind].engine = &gateway->engines[kind];
    }
    return bridge;
}

/* Returns 0 or negative errno. */
static int listen_on(Gateway *gateway, uint16_t port) {
    if (!gateway->bridge)
        gateway->bridge = bridge_new(gateway);
    Bridge *bridge = gateway->bridge;
    if (!bridge)
        return -ENOMEM;
    Contact contact = {.port = port};
    int error = contact_keep_secret(&contact, gateway->runtime_directory);
    if (error)
        return error;
    if (bridge->server.listener && bridge->server.contact.port == port) {
        bridge->server.contact = contact;
        return 0;
    }
    close_port(bridge);
    error = link_listener_open(&bridge->server, &contact);
    if (error)
        return error;
    if (bridge->serial)
        store_ports(gateway, &bridge->ports);
    watch_engines(bridge);
    return 0;
}

void bridge_configure(Gateway *gateway, uint16_t port) {
    int error = port ? listen_on(gateway, port) : 0;
    if (error == -EADDRINUSE)
        log_say(LOG_WARNING,
                "the sandbox cannot reach the gateway: another program has port %u; "
                "`container-gateway settings --port PORT` chooses another",
                port);
    else if (error)
        log_say(LOG_WARNING, "cannot open the bridge's port %u, or its secret in %s: %s", port,
                gateway->runtime_directory, strerror(-error));
    if (!port && gateway->bridge)
        close_port(gateway->bridge);
}

void bridge_mirror_ports(Gateway *gateway, Engine *engine) {
    Bridge *bridge = gateway->bridge;
    if (!bridge || !bridge->server.listener)
        return;
    watch_engines(bridge);
    on_change(&bridge->sources[engine - gateway->engines]);
}
