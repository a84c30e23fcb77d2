/* A client's connection, and what the files of this folder share. */
#pragma once

#include "gateway/core/gateway.h"
#include "gateway/exchange/exchange.h"

enum {
    CONNECTIONS_MAX = 4096,
    PARTIAL_REQUESTS_MAX = 128,
    BODY_MAX = 1024 * 1024,
    CLIENT_TIMEOUT_MS = 30 * 1000, /* to send a head, or the next part of a JSON body */
};

typedef enum {
    REPLY_NOT_BEGUN,
    REPLY_OPEN,        /* its end is written when the handler returns */
    REPLY_HANDED_OVER, /* the rest comes from the call */
    REPLY_SPLICED,     /* the same, unread, until the engine closes */
    REPLY_TUNNEL,
    REPLY_COMPLETE,
    REPLY_BROKEN, /* closing the connection is the only way left to say so */
} ReplyState;

typedef struct Connection {
    const struct Endpoint *endpoint;
    Gateway *gateway;
    HttpReader reader;
    Call call;
    ReplyState state;
    bool keep_alive, legacy, head_only, chunked, asked_upgrade;
    /* For a stream of lines: */
    LineFilter *filter;
    Dialect dialect;
    char *partial_line;
    size_t partial_length;
} Connection;

/* Always false: the verdict for a negative errno from reading the client's @part. */
bool exchange_client_failed(Exchange *exchange, const char *part, int error);

/* A download is the last request on both connections. The engine's own framing can then pass along
 * with the body, which is never copied into the gateway. */
bool exchange_is_download(const Exchange *exchange);
/* As exchange_open, asking the engine to switch to @protocol. */
bool exchange_open_upgrade(Exchange *exchange, const char *protocol, Reply *reply);

/* Once the handler has returned: ends the reply, or sends the verdict. */
void reply_conclude(Exchange *exchange, bool succeeded);
/* The head of a reply whose body has @length; decides how the connection frames it. */
Bytes reply_head(Exchange *exchange, const Reply *reply, int64_t length);
/* Moves the reply on, if it was handed over. False if it must wait for the engine. */
bool stream_advance(Connection *connection);
/* Writes the audit lines of a finished exchange. */
void trail_record(const Exchange *exchange);
