/* Makes a link from inside the sandbox, and says in words why it could not. */
#pragma once

#include "gateway/bridge/handshake.h"
#include "gateway/bridge/proxy.h"

typedef struct {
    Proxy proxy;
    Contact contact;
    bool has_secret;
    bool named; /* the settings named the port when the session started */
} Dialer;

/* In a task. Returns NULL with both @lanes, or the problem with neither. */
const char *dialer_open(Arena *arena, const Dialer *dialer, Socket *lanes[LANES]);
/* In a task: gives the API client on @socket the @problem as an engine's error, and closes it. */
void dialer_report_failure(Socket *socket, const char *problem);
