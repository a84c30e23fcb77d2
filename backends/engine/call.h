/* One HTTP request to an engine, in a task. Errors are negative errno. Nothing is sent from an
 * arena that has failed (-ENOMEM). */
#pragma once

#include "backends/engine/engine.h"
#include "common/base/json.h"
#include "common/http/reader.h"
#include "common/http/writer.h"

enum {
    REPLY_MAX = 64 * 1024 * 1024
};

typedef struct {
    const char *method;
    const char *target;   /* encoded, with its version prefix: see engine_target */
    const Pairs *headers; /* may be NULL; never framing headers */
    const Json *json;     /* the body, or NULL */
    int64_t upload;       /* else the length that call_write will send: 0, a count, HTTP_CHUNKED */
    const char *upgrade;  /* the protocol to switch to, or NULL */
    bool last;            /* the engine is to close the connection after its reply */
    bool patient;         /* no time-out */
} EngineRequest;

typedef struct {
    int status;
    Bytes header_lines; /* the engine's: see reply_header */
    Pairs headers;      /* those that the gateway adds */
    int64_t length;     /* as the head declares it */
    Bytes body;         /* NUL-terminated, once the whole reply is read */
} Reply;

typedef struct {
    Engine *engine;
    HttpReader reader;
    Socket *client;
    uint64_t timeout;
    int64_t upload_left;
    bool chunked, upgrading, upload_cut, reusable;
    Bytes repeatable; /* the whole request, if it may be sent again on a stale connection */
} Call;

/* Sends the head and any JSON body. A zeroed Call may be closed, and each opened one must be. */
int call_open(Call *call, Engine *engine, Arena *arena, const EngineRequest *request);
/* A piece of the upload. After a failure the engine's reason may still be there to read. */
int call_write(Call *call, Bytes piece);
int call_write_file(Call *call, const FilePiece *piece);
/* Ends the upload and reads the reply's head. The body follows from http_read_body on
 * call->reader, or from call_read_rest. */
int call_read_head(Call *call, Arena *arena, Reply *reply);
int call_read_rest(Call *call, Arena *arena, Reply *reply);
/* Pools the connection if its reply was read to the end, else closes it. */
void call_close(Call *call);
/* From now on the call is cut if @client goes away. NULL undoes it, as closing does. */
void call_serve_client(Call *call, Socket *client);
/* Hands over the connection after a 101. */
Socket *call_detach(Call *call);

/* The value of one of the engine's headers, or NULL. */
const char *reply_header(Arena *arena, const Reply *reply, const char *name);

/* Open, read the whole reply, close. */
int engine_call(Engine *engine, Arena *arena, const EngineRequest *request, Reply *reply);
/* "/containers/json" or "/libpod/..." with the prefix of the engine's newest version. */
const char *engine_target(const Engine *engine, Arena *arena, const char *path);
/* The short way for the gateway's own requests. @path has no version prefix, and client text in
 * it is url_escaped. Returns the status or negative errno. @body and @answer may be NULL. */
int engine_ask(Engine *engine, Arena *arena, const char *method, const char *path, const Json *body,
               Json **answer);
/* The same for an action without a body, such as a stop, which may take any time. @reply may be
 * NULL. */
int engine_post(Engine *engine, Arena *arena, const char *path, Reply *reply);
/* Why engine_ask gave @status and @answer, in words. */
const char *engine_complaint(Arena *arena, int status, const Json *answer);
