/* One request on its way through the gateway, as its handler sees it.
 *
 * A handler runs in a task. By then the route and query are judged, a JSON body is judged and its
 * references resolved, and the name of a route with an `object` is a full ID that the project may
 * use. The handler ends in one of the answering calls below, or returns false with a verdict in
 * `judge`, which becomes the reply and the audit line. A call here that returns false has set
 * that verdict. */
#pragma once

#include "backends/engine/call.h"
#include "gateway/gateway.h"
#include "policy/fields/findings.h"

typedef struct {
    Gateway *gateway;
    Engine *engine;
    Arena *arena; /* freed when the handler returns */
    Judge judge;
    Request request;
    Findings findings;
    int64_t upload;      /* the client's body: 0, a length or HTTP_CHUNKED */
    Call *call;          /* the forwarded request; closed for the handler */
    Pairs names;         /* each ID that took a name's place, and that name */
    bool shared;         /* the route's object is not the project's, but `shared` */
    const Json *network; /* the first one that the body names, once resolved */
    struct Connection *connection;
    struct Waker *waker; /* see gateway/archives/freezer.h */
    unsigned joins_before;
    int answered;        /* the status sent, or 0 */
    const char *outcome; /* for the audit line of a change, such as what was created */
    bool forwarded;      /* a change has been sent to the engine */
    HttpOutput answer;   /* sent once the handler has returned */
    bool expects_continue;
} Exchange;

typedef bool Handler(Exchange *exchange);

/* Forwarding. Each sends exchange->request as it then stands. */

/* Forward, and stream the reply back. */
bool exchange_relay(Exchange *exchange);
/* Forward, and read the whole reply. May be called again. */
bool exchange_call(Exchange *exchange, Reply *reply);
/* Forward, upload included, and read the reply's head. */
bool exchange_open(Exchange *exchange, Reply *reply);
/* The same in steps, for a handler that supplies the upload through call_write. */
bool exchange_send_head(Exchange *exchange, int64_t upload);
bool exchange_await_head(Exchange *exchange, Reply *reply);
/* Returns 1 with a piece of the client's body, 0 at its end, or -1 with the verdict set. */
int exchange_read_upload(Exchange *exchange, Bytes *piece);
/* Always false: the 502 for a negative errno from the engine. */
bool exchange_engine_failed(Exchange *exchange, int error);
/* engine_ask on this exchange's engine. Gives the status, or 0 with the verdict set. */
int exchange_ask(Exchange *exchange, const char *method, const char *path, const Json *body,
                 Json **answer);
/* A GET that must give 200 and JSON. */
bool exchange_fetch(Exchange *exchange, const char *path, Json **answer);
/* The same for a container's Docker-style inspect reply. */
bool exchange_fetch_container(Exchange *exchange, const char *id, Json **inspect);
/* The same for a list, where any other JSON would pass for an empty one. */
bool exchange_fetch_list(Exchange *exchange, const char *path, Json **entries);
/* Always false: passes on the engine's unexpected answer to exchange_ask. */
bool exchange_complain(Exchange *exchange, int status, const Json *answer);

/* The engine gets @id where the client said @name: an error that repeats it will say @name. */
void exchange_note_name(Exchange *exchange, const char *id, const char *name);
/* Before the engine is asked for a change: enters it in the audit trail, once. The calls above do
 * so themselves. */
void exchange_note_change(Exchange *exchange);

/* Answering. A whole reply, or the head of one that is handed over, leaves only when the handler
 * has returned. A client that does not read can therefore keep no lock held. */

/* A whole reply; its framing is added here. */
bool exchange_answer(Exchange *exchange, const Reply *reply);
bool exchange_answer_json(Exchange *exchange, int status, const Json *body);
/* After exchange_open: streams the rest once the handler has returned, holding no task. */
bool exchange_hand_over(Exchange *exchange, const Reply *reply);
/* The same for lines of JSON. @filter gives what to send for each, and may ask the engine. */
typedef Bytes LineFilter(Exchange *exchange, Bytes line);
bool exchange_hand_over_lines(Exchange *exchange, const Reply *reply, LineFilter *filter);
/* After exchange_open: streams the rest now, showing each piece to @observe (may be NULL).
 * The client sees the reply's end only when the handler returns. */
typedef void ReplyObserver(Bytes piece, void *data);
bool exchange_stream(Exchange *exchange, const Reply *reply, ReplyObserver *observe, void *data);
/* A chunked reply of the handler's own making. It ends when the handler returns true, and is cut
 * off when it returns false. */
bool exchange_begin(Exchange *exchange, const Reply *head);
bool exchange_write(Exchange *exchange, Bytes piece);
bool exchange_write_file(Exchange *exchange, const FilePiece *piece);

/* Upgrades. An engine that declines has its error relayed. */

/* Asks the engine for @protocol, and after its 101 carries bytes both ways unread. */
bool exchange_tunnel(Exchange *exchange, const char *protocol);
/* As that, but lends both sockets to the handler until it returns; they are then closed. Their
 * input may already hold bytes. False if there was no 101. */
bool exchange_upgrade(Exchange *exchange, const char *protocol, Socket **client, Socket **engine);
