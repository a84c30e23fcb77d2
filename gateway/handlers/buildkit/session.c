/* The engine gets such a session as POST /session. That route declines an ID that is in use,
 * whereas the gRPC call would replace another client's session. */
#include "gateway/handlers/buildkit/session.h"

#include "backends/engine/call.h"
#include "common/http2/stream.h"
#include "gateway/builds/builds.h"
#include "policy/buildkit/wire.pb-c.h"

enum {
    SESSION_WINDOW = 512 * 1024 /* a build's context passes this way */
};

typedef struct {
    GrpcCall *call;
    Socket *engine;
} Session;

static Socket *open_upstream(GrpcCall *call) {
    Context *context = &call->context;
    Arena *arena = context->arena;
    SCOPED(call_close) Call upgrade = {0};
    Reply reply = {0};
    int error =
        call_open(&upgrade, context->engine, arena,
                  &(EngineRequest){.method = "POST",
                                   .target = engine_target(context->engine, arena, "/session"),
                                   .headers = &call->rpc.headers,
                                   .upgrade = "h2c"});
    if (!error)
        error = call_read_head(&upgrade, arena, &reply);
    if (!error && reply.status == 101)
        return call_detach(&upgrade);
    if (!error)
        error = call_read_rest(&upgrade, arena, &reply);
    if (error)
        context_engine_failed(context, error);
    else
        judge_refuse(&context->judge, RULE_BUILD_OWNER,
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
    return !arena.failed && grpc_write(session->call, frame);
}

static void carry_to_client(void *data) {
    Session *session = data;
    ssize_t count = 1;
    while (count > 0 && pass_to_client(session))
        count = socket_fill(session->engine, WAIT_FOREVER);
    if (count == 0)
        grpc_succeed(session->call, bytes_of(""));
    http2_stream_cancel(session->call->client);
}

/* Whether the client ended it in good order. */
static bool carry_to_engine(Session *session) {
    for (;;) {
        SCOPED(arena_deinit) Arena arena = {0};
        Bytes message;
        int more = grpc_read_request(session->call, &arena, &message);
        if (more <= 0)
            return more == 0;
        const Wire__Piece *piece = message_decode(&session->call->context.judge, &arena,
                                                  &wire__piece__descriptor, message);
        if (!piece ||
            socket_write(session->engine, &(Bytes){(const char *)piece->data.data, piece->data.len},
                         1, WAIT_FOREVER) < 0)
            return false;
    }
}

bool session_serve(GrpcCall *call) {
    Session session = {.call = call, .engine = open_upstream(call)};
    if (!session.engine)
        return false;
    owned_add(&call->context.gateway->builds->sessions, call->rpc.session);
    http2_stream_widen(call->client, SESSION_WINDOW);
    TaskGroup carrier = {0};
    if (task_group_start(&carrier, carry_to_client, &session) == 0) {
        if (carry_to_engine(&session)) {
            socket_end(session.engine);
            while (!call->client->closed)
                http2_stream_wait(call->client);
        }
        socket_abort(session.engine);
        http2_stream_cancel(call->client);
        task_group_wait(&carrier);
    }
    socket_close(session.engine);
    return !call->context.judge.verdict.status;
}
