/* Carries bytes both ways between two sockets, half-closes included. */
#pragma once

#include "common/io/socket.h"

/* Takes over both sockets, also on failure. Once it has closed them it calls @done, if set:
 * perhaps before it returns. */
void tunnel_start(Socket *left, Socket *right, TaskBody *done, void *data);
