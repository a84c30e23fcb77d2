/* Clients inside containers: a bind of an engine's socket gives them a private one of the
 * gateway's. */
#pragma once

#include "gateway/mounts/state.h"

/* Where a container sees the directory of those sockets. */
#define NESTED_TARGET PRIVATE_TARGET "/sockets"

/* The name of the gateway's socket, such as "docker.sock", if @source is an engine's socket or this
 * gateway's; else NULL. */
const char *nested_socket_for(const Context *context, const char *source);
/* Listens, unless it does already. Returns 0 or negative errno. */
int nested_open(Mounts *mounts);
/* Calls nested_open if @plan mounts a socket. */
bool nested_serve(Mounts *mounts, Judge *judge, const Plan *plan);
void nested_close(Mounts *mounts);

/* A bind of a socket's file dies with the listener. So where it can, a container gets the sockets'
 * directory instead, and a link to the socket in its own file system. */

/* Whether nothing in @plan covers the link's place. The file system must be writable too. */
bool nested_can_link(const Context *context, const Plan *plan, const Mount *socket);
/* The archive that holds the link; empty if the target is too long. */
Bytes nested_link_archive(Arena *arena, const Mount *socket);
