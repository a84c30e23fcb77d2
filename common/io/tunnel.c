#include "common/io/tunnel.h"

#include <errno.h>
#include <stdlib.h>

enum {
    MEMORY_RETRY_MS = 50
};

typedef struct Tunnel Tunnel;

typedef struct {
    Tunnel *tunnel;
    Socket *from, *to;
} Direction;

struct Tunnel {
    Direction directions[2];
    int open_directions;
    TaskBody *done;
    void *data;
};

static void finish(Socket *left, Socket *right, TaskBody *done, void *data) {
    socket_close(left);
    socket_close(right);
    if (done)
        done(data);
}

static void end_direction(Direction *direction) {
    Tunnel *tunnel = direction->tunnel;
    if (--tunnel->open_directions > 0) {
        /* If this peer goes away altogether, the other direction must end too. */
        socket_tie(direction->from, direction->to);
        return;
    }
    finish(direction->from, direction->to, tunnel->done, tunnel->data);
    free(tunnel);
}

static void carry(void *data) {
    Direction *direction = data;
    ssize_t count = 0;
    /* Wait for memory rather than end, which the receiver would take for the end of the input. */
    while ((count = socket_pass(direction->from, direction->to)) > 0 || count == -ENOMEM)
        if (count < 0)
            task_sleep(MEMORY_RETRY_MS);
    if (count == -ETIMEDOUT) {
        socket_park(direction->from, carry, direction);
        return;
    }
    /* After a failed write, the sender's writes must fail too. Output for it may still be on its
     * way. */
    if (count < 0)
        shutdown(socket_fd(direction->from), SHUT_RD);
    socket_end(direction->to);
    end_direction(direction);
}

void tunnel_start(Socket *left, Socket *right, TaskBody *done, void *data) {
    Tunnel *tunnel = malloc(sizeof *tunnel);
    if (!tunnel) {
        finish(left, right, done, data);
        return;
    }
    *tunnel = (Tunnel){{{tunnel, left, right}, {tunnel, right, left}}, 2, done, data};
    Direction *directions[] = {&tunnel->directions[0], &tunnel->directions[1]};
    for (size_t i = 0; i < COUNT(directions); i++) {
        if (task_start(carry, directions[i]) < 0) {
            socket_abort(directions[i]->from);
            socket_park(directions[i]->from, carry, directions[i]);
        }
    }
}
