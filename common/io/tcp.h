/* TCP sockets at numeric addresses. Errors are negative errno. */
#pragma once

#include "common/io/socket.h"

/* A descriptor that already listens. It needs no event loop. On Linux the address need not exist
 * yet: Podman makes a bridge only when a container starts. */
int tcp_listen(const char *address, uint16_t port);
/* In a task. */
int tcp_connect(const char *address, uint16_t port, uint64_t timeout, Socket **out);
/* Sends small writes at once. */
void tcp_hurry(Socket *socket);
