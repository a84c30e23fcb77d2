#include "gateway/bridge/inside.h"

#include "common/io/tcp.h"
#include "common/system/files.h"

#include <stdio.h>

enum {
    SOCKS_PORT = 1080 /* the sandbox's, which may not have bound it yet */
};

typedef struct {
    InsidePort entry; /* a copy, as a mirror may go while its client waits */
    Socket *socket;
} Client;

typedef struct {
    Link *link;
    uint32_t serial;
} Confirmation;

static void confirm(void *data) {
    Confirmation confirmation = *(Confirmation *)data;
    link_send(confirmation.link, &(Frame){.type = FRAME_MIRRORED, .value = confirmation.serial});
    link_unref(confirmation.link);
}

static bool notice(Link *link, const Frame *frame, void *data) {
    Inside *inside = data;
    Ports ports;
    if (frame->type != FRAME_PORTS || !ports_decode(frame->payload, &ports))
        return false;
    inside_mirror(inside, &ports);
    file_close(&inside->ready);
    Confirmation confirmation = {link, frame->value};
    return task_start_with_copy(confirm, &confirmation, sizeof confirmation) == 0 && link_ref(link);
}

/* Mirrors that lead nowhere would only keep their ports from the sandbox's own programs. */
static void give_up_mirrors(Inside *inside) {
    inside_mirror(inside, &(Ports){0});
    file_close(&inside->ready);
}

static void keep_link(void *data) {
    Inside *inside = data;
    Link *link = inside->link;
    link_run(link);
    inside->link = NULL;
    link_unref(link);
    give_up_mirrors(inside);
}

/* Clients that come during an attempt share its outcome. */
static void ensure_link(Inside *inside) {
    uint64_t seen = inside->attempts;
    SCOPED(task_unlock) TaskLock *held = task_lock(&inside->connecting);
    if (inside->link || inside->attempts != seen)
        return;
    SCOPED(arena_deinit) Arena arena = {0};
    Socket *lanes[LANES] = {0};
    const char *problem = dialer_open(&arena, &inside->dialer, lanes);
    inside->attempts++;
    (void)snprintf(inside->problem, sizeof inside->problem, "%s",
                   problem ? problem : "the link to the gateway broke; try again");
    inside->link = link_new(lanes[LANE_TO_SANDBOX], lanes[LANE_TO_GATEWAY],
                            &(LinkOwner){.notice = notice, .data = inside});
    if (inside->link && task_start(keep_link, inside) < 0) {
        link_unref(inside->link);
        inside->link = NULL;
    }
    if (!inside->link)
        give_up_mirrors(inside);
}

static void carry(void *data) {
    Client client = *(Client *)data;
    Inside *inside = client.entry.inside;
    ensure_link(inside);
    if (inside->link)
        link_open(inside->link, client.entry.type, client.entry.value, client.socket);
    else if (client.entry.type == FRAME_OPEN_API)
        dialer_report_failure(client.socket, inside->problem);
    else
        socket_close(client.socket);
}

static void on_connection(Socket *socket, void *data) {
    tcp_hurry(socket);
    if (task_start_with_copy(carry, &(Client){*(InsidePort *)data, socket}, sizeof(Client)) < 0)
        socket_close(socket);
}

static void entry_serve(InsidePort *entry) {
    if (!entry->type)
        return;
    entry->listener = listener_open(entry->fd, on_connection, entry);
    if (!entry->listener)
        *entry = (InsidePort){0};
}

static int entry_open(InsidePort *entry, InsidePort wanted, const char *address, uint16_t port) {
    wanted.fd = tcp_listen(address, port);
    if (wanted.fd < 0)
        return wanted.fd;
    *entry = wanted;
    if (entry->inside->serving)
        entry_serve(entry);
    return 0;
}

int inside_listen(Inside *inside) {
    SCOPED(arena_deinit) Arena arena = {0};
    int error = 0;
    for (uint32_t kind = 0; kind < ENGINE_KINDS && !error; kind++)
        error = entry_open(&inside->apis[kind], (InsidePort){inside, FRAME_OPEN_API, kind},
                           contact_address(&arena, (EngineKind)kind), inside->dialer.contact.port);
    return error;
}

void inside_mirror(Inside *inside, const Ports *ports) {
    Ports kept = {0};
    for (InsidePort *entry = inside->mirrors; entry < inside->mirrors + FRAME_PORTS_MAX; entry++) {
        if (entry->listener && ports_have(ports, entry->value)) {
            kept.items[kept.count++] = (uint16_t)entry->value;
        } else if (entry->listener) {
            listener_close(entry->listener);
            *entry = (InsidePort){0};
        }
    }
    InsidePort *slot = inside->mirrors;
    for (size_t i = 0; i < ports->count; i++) {
        uint16_t port = ports->items[i];
        if (ports_have(&kept, port) || port == SOCKS_PORT || port == inside->dialer.proxy.port)
            continue;
        while (slot < inside->mirrors + FRAME_PORTS_MAX - 1 && slot->type)
            slot++;
        if (!slot->type)
            (void)entry_open(slot, (InsidePort){inside, FRAME_OPEN_PORT, port}, CONTACT_ADDRESS,
                             port);
    }
}

void inside_serve(void *data) {
    Inside *inside = data;
    inside->serving = true;
    for (size_t i = 0; i < ENGINE_KINDS; i++)
        entry_serve(&inside->apis[i]);
    for (size_t i = 0; i < FRAME_PORTS_MAX; i++)
        entry_serve(&inside->mirrors[i]);
    if (inside->dialer.named)
        ensure_link(inside);
    task_wait(WAIT_FOREVER);
}
