/* Makes connections, in a task. Errors are negative errno. */
#pragma once

#include "common/io/socket.h"

int socket_connect(const struct sockaddr *address, socklen_t length, uint64_t timeout,
                   Socket **out);
int socket_connect_unix(const char *path, uint64_t timeout, Socket **out);
