/* gateway/exchange: one request and its reply, on a client's HTTP connection. It uses gateway/core,
 * and knows no handler.
 *
 * A connection owns its socket and the call to the engine. An Exchange and its arena live on the
 * stack of the task that serves the request. A handler ends in one of the answering calls below,
 * or returns false with a verdict, which becomes the reply and the audit line. A call here that
 * returns false has set that verdict. */
#pragma once

#include "backends/engine/call.h"
#include "backends/engine/objects.h"
#include "policy/fields/findings.h"

typedef struct {
    Context context;
    EngineKind socket_kind; /* which of the gateway's sockets it came in on */
    Request request;
    Findings findings;
    int64_t upload; /* the client's body: 0, a length or HTTP_CHUNKED */
    Call *call;     /* the forwarded request; the connection closes it */

    /* What the steps before the handler leave for it: see gateway/handlers/dispatch.h. */
    Object object;                     /* that the route names */
    Reply description;                 /* ROUTE_DESCRIBES: the engine's reply */
    const Json *network;               /* the first one that the body names */
    TaskLock *names_lock, *count_lock; /* NULL unless held; let go when the handler returns */
    struct Admission *admission;       /* see gateway/archives/admission.h */

    const char *outcome; /* set by the handler, for the audit line: what was created, say */
    int answered;        /* the status sent, or 0 */

    /* Private to this folder. */
    struct Connection *connection;
    Pairs names;       /* each ID that took a name's place, and that name */
    bool forwarded;    /* a change has been sent to the engine */
    HttpOutput answer; /* sent once the handler has returned */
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
/* Reads the whole of a body that must be small. */
bool exchange_read_body(Exchange *exchange, Bytes *body);

/* The engine gets @id where the client said @name: an error that repeats it will say @name. */
void exchange_note_name(Exchange *exchange, const char *id, const char *name);
/* The name that was noted for @id, or NULL. */
const char *exchange_name_for(const Exchange *exchange, const char *id);
/* Call it before asking the engine for a change: it enters the request in the audit trail, once.
 * The forwarding calls do so themselves. */
void exchange_note_change(Exchange *exchange);

/* Answering. A whole reply, or the head of one that is handed over, leaves only when the handler
 * has returned. A client that does not read can therefore keep no lock held. */

/* A whole reply; its framing is added here. */
bool exchange_answer(Exchange *exchange, const Reply *reply);
bool exchange_answer_json(Exchange *exchange, int status, const Json *body);
/* After exchange_open: streams the rest once the handler has returned, holding no task. */
bool exchange_hand_over(Exchange *exchange, const Reply *reply);
/* The same for lines of JSON. @filter gives what to send for each, and may ask the engine. */
typedef Bytes LineFilter(Context *context, Bytes line);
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
/* Like exchange_tunnel, but lends both sockets to the handler until it returns; they are then
 * closed. Their input may already hold bytes. False if there was no 101. */
bool exchange_upgrade(Exchange *exchange, const char *protocol, Socket **client, Socket **engine);
