/* The benchmark's floor: a relay that parses nothing. Usage: floor LISTEN UPSTREAM copy|splice.
 * Writes block, which is enough for one client at a time. */
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    DESCRIPTORS_MAX = 1024,
    PIECE_SIZE = 128 * 1024
};

typedef struct {
    int poller, pipe[2], peers[DESCRIPTORS_MAX];
    bool splices;
} Relay;

static int open_unix(const char *path, bool listens) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const struct sockaddr *generic = (const struct sockaddr *)&address;
    (void)snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0 || fd >= DESCRIPTORS_MAX ||
        (listens ? bind(fd, generic, sizeof address) || listen(fd, SOMAXCONN)
                 : connect(fd, generic, sizeof address))) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    return fd;
}

static void watch(Relay *relay, int fd, int peer) {
    relay->peers[fd] = peer;
    epoll_ctl(relay->poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}});
}

static bool carry(const Relay *relay, int from, int to) {
    static char piece[PIECE_SIZE];
    ssize_t left = relay->splices ? splice(from, NULL, relay->pipe[1], NULL, PIECE_SIZE, 0)
                                  : read(from, piece, PIECE_SIZE);
    if (left <= 0 || !relay->splices)
        return left > 0 && write(to, piece, (size_t)left) == left;
    for (ssize_t moved = 0; left > 0 && moved >= 0; left -= moved)
        moved = splice(relay->pipe[0], NULL, to, NULL, (size_t)left, 0);
    return left == 0;
}

int main(int argc, char **argv) {
    static Relay relay;
    if (argc != 4 || pipe(relay.pipe) < 0 || signal(SIGPIPE, SIG_IGN) == SIG_ERR)
        return EXIT_FAILURE;
    relay.splices = strcmp(argv[3], "splice") == 0;
    relay.poller = epoll_create1(0);
    int listener = open_unix(argv[1], true);
    watch(&relay, listener, -1);
    for (struct epoll_event event; epoll_wait(relay.poller, &event, 1, -1) == 1;) {
        int fd = event.data.fd;
        if (fd == listener) {
            int client = accept(listener, NULL, NULL);
            if (client < 0)
                return EXIT_FAILURE;
            int engine = open_unix(argv[2], false);
            watch(&relay, client, engine);
            watch(&relay, engine, client);
        } else if (!carry(&relay, fd, relay.peers[fd])) {
            close(relay.peers[fd]);
            close(fd);
        }
    }
    return EXIT_FAILURE;
}
