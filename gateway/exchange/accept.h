/* Serves HTTP on a client's connection: one request after another, and no task in between. */
#pragma once

#include "gateway/core/gateway.h"
#include "gateway/exchange/exchange.h"

/* One of the gateway's sockets. */
typedef struct Endpoint {
    Gateway *gateway;
    EngineKind kind;
    /* Serves a request whose head has been read, as a Handler does. */
    bool (*dispatch)(Exchange *exchange, const HttpHead *head);
} Endpoint;

/* A ListenerAccept for an Endpoint. */
void endpoint_accept(Socket *socket, void *endpoint);
