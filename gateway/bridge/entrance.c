#include "gateway/bridge/entrance.h"

#include "common/io/tcp.h"
#include "gateway/bridge/handshake.h"

#include <errno.h>
#include <string.h>

typedef struct Visitor {
    Entrance *entrance;
    Socket *socket;
    uint64_t arrival;
    Greeting greeting;
    Task *proven; /* waits for the link's other lane */
} Visitor;

/* When all places are taken the oldest visitor goes, so that strangers lock nobody out. */
static Visitor **take_place(Entrance *entrance) {
    Visitor **oldest = NULL;
    for (Visitor **place = entrance->waiting; place < entrance->waiting + ENTRANCE_WAITING_MAX;
         place++) {
        if (!*place)
            return place;
        if (!oldest || (*oldest)->proven ||
            (!(*place)->proven && (*place)->arrival < (*oldest)->arrival))
            oldest = place;
    }
    socket_abort((*oldest)->socket);
    return oldest;
}

static Visitor **find_other_lane(Entrance *entrance, const Greeting *greeting) {
    for (size_t i = 0; i < ENTRANCE_WAITING_MAX; i++) {
        Visitor *other = entrance->waiting[i];
        if (other && other->proven && other->greeting.lane != greeting->lane &&
            memcmp(other->greeting.link, greeting->link, sizeof greeting->link) == 0)
            return &entrance->waiting[i];
    }
    return NULL;
}

static void visit(void *data) {
    Visitor visitor = *(Visitor *)data;
    Entrance *entrance = visitor.entrance;
    Visitor **place = take_place(entrance);
    *place = &visitor;
    bool proven = handshake_answer(visitor.socket, &entrance->contact, &visitor.greeting);
    Visitor **other_place = proven ? find_other_lane(entrance, &visitor.greeting) : NULL;
    Visitor *other = other_place ? *other_place : NULL;
    if (proven && !other) {
        visitor.proven = task_current();
        task_wait(HANDSHAKE_TIMEOUT);
    }
    if (*place == &visitor)
        *place = NULL;
    if (!other || !entrance->listener) {
        socket_close(visitor.socket);
        return;
    }
    Socket *lanes[LANES] = {0};
    lanes[visitor.greeting.lane] = visitor.socket;
    lanes[other->greeting.lane] = other->socket;
    other->socket = NULL;
    *other_place = NULL;
    task_wake(other->proven);
    entrance->admit(lanes[LANE_TO_GATEWAY], lanes[LANE_TO_SANDBOX], entrance->data);
}

static void on_connection(Socket *socket, void *data) {
    Entrance *entrance = data;
    tcp_hurry(socket);
    Visitor visitor = {.entrance = entrance, .socket = socket, .arrival = entrance->arrivals++};
    if (task_start_with_copy(visit, &visitor, sizeof visitor) < 0)
        socket_close(socket);
}

int entrance_open(Entrance *entrance, const Contact *contact) {
    int fd = tcp_listen(CONTACT_ADDRESS, contact->port);
    if (fd < 0)
        return fd;
    entrance->contact = *contact;
    entrance->listener = listener_open(fd, on_connection, entrance);
    return entrance->listener ? 0 : -ENOMEM;
}

void entrance_close(Entrance *entrance) {
    if (entrance->listener)
        listener_close(entrance->listener);
    entrance->listener = NULL;
}
