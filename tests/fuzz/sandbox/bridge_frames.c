/* Bytes from the far end of a link: they may end it, and must leave nothing behind. */
#include "gateway/bridge/link.h"
#include "tests/fuzz/fuzz.h"

#include <signal.h>
#include <string.h>

enum {
    SERVERS_MAX = 8
};

typedef struct {
    Bytes input;
    Socket *feed, *servers[SERVERS_MAX];
    size_t dialled;
    bool fed;
} Run;

static Socket *make_pair(Socket **other) {
    int ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    *other = socket_open(ends[1]);
    return socket_open(ends[0]);
}

/* The value chooses what the server does. */
static Socket *dial(const Frame *frame, void *data) {
    Run *run = data;
    if (frame->value & 1 || run->dialled == SERVERS_MAX)
        return NULL;
    Socket **server = &run->servers[run->dialled++], *socket = make_pair(server);
    if (frame->value & 2)
        (void)socket_write(*server, &(Bytes){"reply", 5}, 1, WAIT_NEVER);
    if (frame->value & 4)
        socket_end(*server);
    if (frame->value & 8)
        socket_abort(*server);
    if (frame->value & 16)
        task_wait(WAIT_NEVER);
    return socket;
}

static bool notice(Link *link, const Frame *frame, void *data) {
    (void)link;
    (void)data;
    Ports ports;
    char storage[2 * FRAME_PORTS_MAX];
    if (!ports_decode(frame->payload, &ports))
        return false;
    Bytes again = ports_encode(&ports, storage);
    REQUIRE(again.length == frame->payload.length);
    REQUIRE(memcmp(again.data, frame->payload.data, again.length) == 0);
    return true;
}

/* A frame at a time, so that the streams' tasks run in between. */
static void feed(void *data) {
    Run *run = data;
    for (Bytes rest = run->input; rest.length;) {
        Frame frame;
        char header[FRAME_HEADER_SIZE];
        int size = frame_decode(rest, &frame);
        Bytes piece = {rest.data, size > 0 ? (size_t)size : rest.length};
        if (size > 0) {
            frame_encode_header(&frame, header);
            REQUIRE(piece.length <= rest.length && memcmp(header, rest.data, sizeof header) == 0);
        }
        if (socket_write(run->feed, &piece, 1, WAIT_FOREVER) < 0)
            break;
        if (size > 0 && frame.stream & 1)
            task_wait(1);
        rest = (Bytes){rest.data + piece.length, rest.length - piece.length};
    }
    socket_end(run->feed);
    run->fed = true;
}

static void play(void *data) {
    Run *run = data;
    Socket *sink = NULL, *in = make_pair(&run->feed), *out = make_pair(&sink);
    Link *link = link_new(in, out, &(LinkOwner){dial, notice, run});
    REQUIRE(task_start(feed, run) == 0);
    link_run(link);
    link_unref(link);
    for (size_t i = 0; i <= run->dialled; i++) {
        Socket *peer = i < run->dialled ? run->servers[i] : sink;
        while (socket_fill(peer, WAIT_FOREVER) > 0)
            socket_consume(peer, socket_input(peer).length);
        socket_close(peer);
    }
    while (!run->fed)
        task_wait(1);
    socket_close(run->feed);
    task_wait(WAIT_NEVER);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum {
        INPUT_MAX = 1024 /* so that the link's answers fit in their sockets unread */
    };
    (void)signal(SIGPIPE, SIG_IGN);
    Run run = {.input = {(const char *)data, size < INPUT_MAX ? size : INPUT_MAX}};
    REQUIRE(task_run(play, &run) == 0);
    /* Only a stream that was not freed keeps the loop alive. */
    REQUIRE(uv_run(task_loop(), UV_RUN_DEFAULT) == 0);
    return 0;
}
