#include "common/io/tcp.h"

#include "common/io/connect.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <unistd.h>

int tcp_listen(const char *address, uint16_t port) {
    struct sockaddr_in where;
    if (uv_ip4_addr(address, port, &where) < 0)
        return -EINVAL;
    int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    if (fd < 0)
        return -errno;
#ifdef IP_FREEBIND
    (void)setsockopt(fd, IPPROTO_IP, IP_FREEBIND, &on, sizeof on);
#endif
    if (fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 &&
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(fd, (struct sockaddr *)&where, sizeof where) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    int error = -errno;
    close(fd);
    return error;
}

int tcp_connect(const char *address, uint16_t port, uint64_t timeout, Socket **out) {
    struct sockaddr_in four;
    struct sockaddr_in6 six;
    int error = -EINVAL;
    if (uv_ip4_addr(address, port, &four) == 0)
        error = socket_connect((struct sockaddr *)&four, sizeof four, timeout, out);
    else if (uv_ip6_addr(address, port, &six) == 0)
        error = socket_connect((struct sockaddr *)&six, sizeof six, timeout, out);
    if (!error)
        tcp_hurry(*out);
    return error;
}

void tcp_hurry(Socket *socket) {
    int on = 1;
    (void)setsockopt(socket_fd(socket), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}
