/* The gateway's loopback port, which anyone on the machine can reach: it lets in links that prove
 * the secret, and bounds what all others can hold. */
#pragma once

#include "common/io/listener.h"
#include "gateway/bridge/contact.h"

enum {
    ENTRANCE_WAITING_MAX = 64
};

/* In a task. It takes over both lanes. */
typedef void EntranceAdmit(Socket *in, Socket *out, void *data);

typedef struct {
    EntranceAdmit *admit;
    void *data;
    Contact contact;
    Listener *listener; /* NULL while it is closed */
    struct Visitor *waiting[ENTRANCE_WAITING_MAX];
    uint64_t arrivals;
} Entrance;

/* Returns 0 or negative errno. */
int entrance_open(Entrance *entrance, const Contact *contact);
void entrance_close(Entrance *entrance);
