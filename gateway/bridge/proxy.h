/* The way out of the Linux sandbox: CONNECT through its HTTP proxy. */
#pragma once

#include "common/io/socket.h"

typedef struct {
    const char *address; /* numeric */
    uint16_t port;
    const char *authorization; /* a whole header line, or "" */
} Proxy;

/* From http://USER:PASSWORD@HOST:PORT, as the sandbox writes HTTP_PROXY. Takes NULL. */
bool proxy_parse(Arena *arena, const char *url, Proxy *proxy);
/* In a task: asks for a tunnel to @port on the host's loopback. Gives the proxy's status, with the
 * tunnel in *@out for 200, or negative errno. */
int proxy_connect(const Proxy *proxy, uint16_t port, Socket **out);
