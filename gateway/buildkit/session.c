/* The engine gets such a session as POST /session. There it declines an ID that is in use, while
 * the gRPC call would put this session in the place of another's. */
#include "gateway/buildkit/session.h"

#include "policy/buildkit/wire.pb-c.h"

enum {
    SESSION_WINDOW = 512 * 1024 /* a build's context passes this way */
};

typedef struct {
    Errand *errand;
    Socket *engine;
    Task *joiner;
    bool done;
} Session;

static Socket *open_upstream(Errand *errand) {
    Exchange *exchange = &errand->exchange;
    Arena *arena = exchange->arena;
    SCOPED(call_close) Call call = {0};
    Reply reply = {0};
    int error =
        call_open(&call, exchange->engine, arena,
                  &(EngineRequest){.method = "POST",
                                   .target = engine_target(exchange->engine, arena, "/session"),
                                   .headers = &errand->rpc.headers,
                                   .upgrade = "h2c"});
    if (!error)
        error = call_read_head(&call, arena, &reply);
    if (!error && reply.status == 101)
        return call_detach(&call);
    if (!error)
        error = call_read_rest(&call, arena, &reply);
    if (error)
        exchange_engine_failed(exchange, error);
    else
        judge_refuse(&exchange->judge, RULE_BUILD_OWNER,
                     "the engine declined the session (%s); open one with a new ID",
                     engine_complaint(arena, reply.status, json_parse_reply(arena, reply.body)));
    return NULL;
}

static bool pass_to_client(Session *session) {
    SCOPED(arena_deinit) Arena arena = {0};
    Bytes input = socket_input(session->engine);
    Wire__Piece piece = WIRE__PIECE__INIT;
    piece.has_data = true;
    piece.data = (ProtobufCBinaryData){input.length, (uint8_t *)input.data};
    Bytes frame = input.length ? frame_encode(&arena, &piece.base) : input;
    socket_consume(session->engine, input.length);
    return !arena.failed && errand_write(session->errand, frame);
}

static void carry_to_client(void *data) {
    Session *session = data;
    ssize_t count = 1;
    while (count > 0 && pass_to_client(session))
        count = socket_fill(session->engine, WAIT_FOREVER);
    if (count == 0)
        errand_succeed(session->errand, bytes_of(""));
    stream_cancel(session->errand->client);
    session->done = true;
    task_wake(session->joiner);
}

/* Whether the client ended it in good order. */
static bool carry_to_engine(Session *session) {
    for (;;) {
        SCOPED(arena_deinit) Arena arena = {0};
        Bytes message;
        int more = errand_read_request(session->errand, &arena, &message);
        if (more <= 0)
            return more == 0;
        const Wire__Piece *piece = message_decode(&session->errand->exchange.judge, &arena,
                                                  &wire__piece__descriptor, message);
        if (!piece ||
            socket_write(session->engine, &(Bytes){(const char *)piece->data.data, piece->data.len},
                         1, WAIT_FOREVER) < 0)
            return false;
    }
}

bool session_serve(Errand *errand) {
    Session session = {.errand = errand, .engine = open_upstream(errand)};
    if (!session.engine)
        return false;
    owned_add(&errand->exchange.gateway->builds->sessions, errand->rpc.session);
    stream_widen(errand->client, SESSION_WINDOW);
    if (task_start(carry_to_client, &session) == 0) {
        if (carry_to_engine(&session)) {
            socket_end(session.engine);
            while (!errand->client->closed)
                stream_wait(errand->client);
        }
        socket_abort(session.engine);
        stream_cancel(errand->client);
        session.joiner = task_current();
        while (!session.done)
            task_wait(WAIT_FOREVER);
    }
    socket_close(session.engine);
    return !errand->exchange.judge.verdict.status;
}
