/* Clients inside containers: a bind of an engine's socket gives them a private one of the
 * gateway's. */
#pragma once

#include "gateway/binds/state.h"

/* Where a container sees the directory of those sockets. */
#define NESTED_TARGET PRIVATE_TARGET "/sockets"

/* "docker.sock" or "podman.sock" if @source names an engine's or this gateway's socket, else NULL.
 */
const char *nested_socket_for(const Exchange *exchange, const char *source);
/* Listens, unless it does already. Returns 0 or negative errno. */
int nested_open(Binds *binds);
/* The same, if @plan has a socket. */
bool nested_serve(Binds *binds, Judge *judge, const Plan *plan);
void nested_close(Binds *binds);
