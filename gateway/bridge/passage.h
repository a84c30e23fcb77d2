/* Makes a link from inside the sandbox, and says in words why it could not. */
#pragma once

#include "gateway/bridge/handshake.h"
#include "gateway/bridge/proxy.h"

typedef struct {
    Proxy proxy;
    Contact contact;
    bool has_secret;
    bool named; /* the settings named the port when the session started */
} Passage;

/* In a task. Returns NULL with both @lanes, or the problem with neither. */
const char *passage_open(Arena *arena, const Passage *passage, Socket *lanes[LANES]);
/* In a task: gives the API client on @socket the @problem as an engine's error, and closes it. */
void passage_excuse(Socket *socket, const char *problem);
