/* Accepts connections on a listening socket. */
#pragma once

#include "common/io/socket.h"

typedef struct Listener Listener;
/* Takes over @socket. It is called from the loop, not in a task. */
typedef void ListenerAccept(Socket *socket, void *data);

/* Takes over @fd, a bound socket, also on failure (NULL). */
Listener *listener_open(int fd, ListenerAccept *accept, void *data);
/* Takes NULL. */
void listener_close(Listener *listener);
