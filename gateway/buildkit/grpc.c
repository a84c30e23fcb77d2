#include "gateway/buildkit/grpc.h"

#include "common/base/url.h"
#include "common/http2/stream.h"
#include "common/system/log.h"
#include "gateway/buildkit/build.h"
#include "gateway/buildkit/session.h"
#include "gateway/images/images.h"
#include "policy/buildkit/calls.h"
#include "policy/buildkit/replies.h"

enum {
    PIECE_SIZE = 16 * 1024
};

static Builds *builds_of(const GrpcCall *call) {
    return call->exchange.gateway->builds;
}

/* Reading and judging the request */

/* Returns 1 with the next message, 0 at the end, or -1, perhaps with a verdict. A client's message
 * counts against HELD_MAX until its next one, or the end of the call. */
static int read_message(GrpcCall *call, Http2Stream *stream, Arena *arena, Bytes *message) {
    Judge *judge = &call->exchange.judge;
    Builds *builds = builds_of(call);
    char prefix[FRAME_PREFIX];
    size_t length = 0;
    ssize_t first = http2_stream_read(stream, prefix, 1);
    if (first <= 0)
        return (int)first;
    if (!http2_stream_read_exactly(stream, prefix + 1, sizeof prefix - 1) ||
        !frame_length(judge, prefix, &length))
        return -1;
    if (stream == call->client) {
        size_t others = builds->held - call->held;
        if (length > HELD_MAX - others) {
            judge_fail(judge, 413, "the BuildKit calls under way hold over %d bytes", HELD_MAX);
            return -1;
        }
        call->held = length;
        builds->held = others + length;
    }
    char *data = arena_grow(arena, NULL, 0, length);
    if (!data)
        judge_fail(judge, 500, "out of memory");
    *message = (Bytes){data, length};
    return data && http2_stream_read_exactly(stream, data, length) ? 1 : -1;
}

int grpc_read_request(GrpcCall *call, Arena *arena, Bytes *message) {
    return read_message(call, call->client, arena, message);
}

static bool read_only_message(GrpcCall *call, Arena *arena, Bytes *message) {
    char extra = 0;
    if (grpc_read_request(call, arena, message) > 0 &&
        http2_stream_read(call->client, &extra, 1) == 0)
        return true;
    return !call->client->closed && judge_refuse(&call->exchange.judge, RULE_MALFORMED,
                                                 "a BuildKit call must be one whole gRPC message");
}

static bool judge_needs(GrpcCall *call) {
    Judge *judge = &call->exchange.judge;
    const Rpc *rpc = &call->rpc;
    for (size_t i = 0; i < rpc->pulls.count; i++)
        if (!images_may_pull(judge, rpc->pulls.items[i]))
            return false;
    for (size_t i = 0; i < rpc->pushes.count; i++)
        if (!images_may_push(judge, rpc->pushes.items[i]))
            return false;
    for (size_t i = 0; i < rpc->blobs.count; i++)
        if (!owned_has(&builds_of(call)->blobs, rpc->blobs.items[i]))
            return judge_refuse(judge, RULE_BUILD_OWNER,
                                "%s is not in a record of this project's builds; list the "
                                "history first",
                                rpc->blobs.items[i]);
    for (size_t i = 0; i < rpc->sessions.count; i++)
        if (!owned_await(&builds_of(call)->sessions, rpc->sessions.items[i], SESSION_WAIT_MS))
            return judge_refuse(judge, RULE_BUILD_OWNER,
                                "the build names a session that this project did not open; open "
                                "it with POST /session");
    return true;
}

void grpc_renew_policy(GrpcCall *call) {
    Judge *judge = &call->exchange.judge;
    const Policy *old = judge->policy;
    judge->policy = policy_ref(call->exchange.gateway->policy);
    if (old)
        policy_unref((Policy *)old);
}

static bool judge_request(GrpcCall *call) {
    Judge *judge = &call->exchange.judge;
    Rpc *rpc = &call->rpc;
    SCOPED(arena_deinit) Arena scratch = {0};
    Bytes message = {0};
    if (builds_of(call)->calls > GRPC_CALLS_MAX)
        return judge_fail(judge, 413, "over %d BuildKit calls are under way", GRPC_CALLS_MAX);
    if (!rpc_route(judge, &call->client->headers, rpc))
        return false;
    if (rpc->method->kind == RPC_SESSION)
        return true;
    if (!read_only_message(call, &scratch, &message))
        return false;
    /* The client chooses how long its message takes to arrive. */
    grpc_renew_policy(call);
    /* Even a call that fails for want of a fact has to know its build. */
    bool has_facts = build_gather_facts(call);
    return rpc_judge(judge, message, rpc) && has_facts && judge_needs(call);
}

/* The engine's reply */

/* An error's details hold the Dockerfile, and nghttp2 ends the connection at a header over 64 KiB.
 * The error's text comes before them. It is kept for the calls that fail after its own. */
static const char *interrupted_error(GrpcProxy *proxy) {
    for (const Http2Stream *stream = proxy->engine.streams; stream && !proxy->interrupted;
         stream = stream->next) {
        const char *text = pairs_get(&stream->trailers, "grpc-message");
        if (text && stream->closed && !stream->ended)
            proxy->interrupted = url_decode(proxy->exchange->arena, bytes_of(text), false);
    }
    return proxy->interrupted;
}

static bool engine_failed(GrpcCall *call) {
    Judge *judge = &call->exchange.judge;
    if (call->client->closed || build_was_refused(call))
        return false;
    const char *error = interrupted_error(call->proxy);
    if (error)
        return judge_fail(judge, 502, "the engine's error, without its oversize details: %s",
                          error);
    int problem = call->proxy->engine.problem;
    return judge_fail(judge, 502, "the engine's BuildKit did not answer: %s",
                      problem ? nghttp2_strerror(problem) : "the call was cut off");
}

bool grpc_forward(GrpcCall *call) {
    if (call->exchange.arena->failed)
        return judge_fail(&call->exchange.judge, 500, "out of memory");
    if (call->client->closed || build_was_refused(call))
        return false;
    call->engine =
        http2_stream_open(&call->proxy->engine, &call->rpc.headers, call->rpc.frame, call->client);
    return (call->engine && http2_stream_await_head(call->engine)) || engine_failed(call);
}

int grpc_read_reply(GrpcCall *call, Arena *arena, Bytes *message) {
    int result = read_message(call, call->engine, arena, message);
    if (result < 0)
        engine_failed(call);
    return result;
}

static const Pairs *ending_of(const GrpcCall *call) {
    const Http2Stream *engine = call->engine;
    return engine->trailers.count ? &engine->trailers : &engine->headers;
}

const char *grpc_ending(const GrpcCall *call, const char *name) {
    return pairs_get(ending_of(call), name);
}

/* Answering */

static void add_head(Arena *arena, Pairs *fields) {
    pairs_add(arena, fields, ":status", "200");
    pairs_add(arena, fields, "content-type", "application/grpc");
}

/* A head that holds the status is the whole reply, and goes as its end. */
static bool pass_head(GrpcCall *call) {
    const Pairs *head = &call->engine->headers;
    return pairs_get(head, "grpc-status") || http2_stream_answer(call->client, head);
}

bool grpc_write(GrpcCall *call, Bytes frame) {
    Arena *arena = call->exchange.arena;
    Pairs head = {0};
    if (!call->client->answered)
        add_head(arena, &head);
    if (arena->failed)
        return judge_fail(&call->exchange.judge, 500, "out of memory");
    return (!head.count || http2_stream_answer(call->client, &head)) &&
           http2_stream_write(call->client, frame);
}

static bool finish(GrpcCall *call, const Pairs *fields) {
    /* Not the call's arena, which may have failed. */
    SCOPED(arena_deinit) Arena arena = {0};
    Pairs ending = {0};
    if (!call->client->answered)
        add_head(&arena, &ending);
    for (size_t i = 0; i < fields->count; i++)
        if (text_starts(fields->items[i].key, "grpc-"))
            pairs_add(&arena, &ending, fields->items[i].key, fields->items[i].value);
    return !arena.failed && http2_stream_finish(call->client, &ending);
}

bool grpc_pass_ending(GrpcCall *call) {
    if (!grpc_ending(call, "grpc-status"))
        return judge_fail(&call->exchange.judge, 502, "the engine's reply is not gRPC");
    return finish(call, ending_of(call));
}

bool grpc_succeed(GrpcCall *call, Bytes frame) {
    Pair success = {"grpc-status", "0"};
    return grpc_write(call, frame) && finish(call, &(Pairs){&success, 1});
}

bool grpc_pass_reply(GrpcCall *call) {
    if (!pass_head(call))
        return false;
    char piece[PIECE_SIZE];
    ssize_t count = 0;
    while ((count = http2_stream_read(call->engine, piece, sizeof piece)) > 0)
        if (!grpc_write(call, (Bytes){piece, (size_t)count}))
            return false;
    return count == 0 || engine_failed(call);
}

static bool pass_own_history(GrpcCall *call) {
    if (!pass_head(call))
        return false;
    for (;;) {
        SCOPED(arena_deinit) Arena arena = {0};
        Bytes message, frame;
        Strings blobs = {0};
        int more = grpc_read_reply(call, &arena, &message);
        if (more <= 0)
            return more == 0;
        bool shown =
            replies_show_event(&arena, call->exchange.judge.project, message, &frame, &blobs);
        if (arena.failed)
            return judge_fail(&call->exchange.judge, 500, "out of memory");
        for (size_t i = 0; i < blobs.count; i++)
            owned_add(&builds_of(call)->blobs, blobs.items[i]);
        if (shown && !grpc_write(call, frame))
            return false;
    }
}

void grpc_audit(const GrpcCall *call, AuditEntry entry) {
    entry.engine = engine_kind_name(call->exchange.engine->traits.kind);
    entry.method = "POST";
    entry.path = pairs_get(&call->client->headers, ":path");
    audit_record(call->exchange.gateway->audit, &entry);
}

static const char *grpc_status_of(const Verdict *verdict) {
    if (verdict->rule == RULE_UNKNOWN_ENDPOINT)
        return "12"; /* UNIMPLEMENTED, on which a newer client falls back */
    switch (verdict->status) {
    case 403:
        return "7"; /* PERMISSION_DENIED */
    case 413:
        return "8"; /* RESOURCE_EXHAUSTED */
    case 502:
        return "14"; /* UNAVAILABLE */
    default:
        return "13"; /* INTERNAL */
    }
}

static void report_verdict(GrpcCall *call) {
    const Judge *judge = &call->exchange.judge;
    const Verdict *verdict = &judge->verdict;
    if (verdict->rule != RULE_NONE)
        grpc_audit(call, (AuditEntry){.event = AUDIT_DENIED,
                                      .rule = verdict->rule,
                                      .status = verdict->status,
                                      .detail = verdict->detail});
    else
        log_say(LOG_WARNING, "BuildKit: %s", verdict->detail);
    Text message = {.arena = judge->arena};
    url_encode(&message, judge_message(judge), " !\"#$&'()*,/:;<=>?@[\\]^`{|}");
    Pair fields[] = {{"grpc-status", grpc_status_of(verdict)},
                     {"grpc-message", judge->arena->failed ? "container-gateway: out of memory"
                                                           : text_string(&message)}};
    finish(call, &(Pairs){fields, COUNT(fields)});
}

static bool serve(GrpcCall *call) {
    switch (call->rpc.method->kind) {
    case RPC_RELAY:
        return grpc_forward(call) && grpc_pass_reply(call) && grpc_pass_ending(call);
    case RPC_HISTORY:
        return grpc_forward(call) && pass_own_history(call) && grpc_pass_ending(call);
    case RPC_BUILD:
        return build_serve(call);
    case RPC_PROGRESS:
        return build_serve_progress(call);
    case RPC_SESSION:
        return session_serve(call);
    case RPC_DISCARD:
        return grpc_succeed(call, (Bytes){"\0\0\0\0\0", FRAME_PREFIX});
    case RPC_DENY:
        break;
    }
    return false;
}

/* Life cycle */

static void run(void *client) {
    Arena arena = {0};
    GrpcProxy *proxy = ((Http2Stream *)client)->connection->data;
    GrpcCall call = {
        .proxy = proxy, .exchange = *proxy->exchange, .client = client, .next = proxy->calls};
    Exchange *exchange = &call.exchange;
    exchange->arena = &arena;
    exchange->judge = (Judge){.arena = &arena,
                              .project = &exchange->gateway->project,
                              .engine = &exchange->engine->traits};
    grpc_renew_policy(&call);
    proxy->calls = &call;
    builds_of(&call)->calls++;

    bool served = judge_request(&call) && serve(&call);
    build_settle(&call, NULL);
    if (!served && exchange->judge.verdict.status)
        report_verdict(&call);

    GrpcCall **place = &proxy->calls;
    while (*place != &call)
        place = &(*place)->next;
    *place = call.next;
    http2_stream_close(call.engine);
    http2_stream_close(call.client);
    builds_of(&call)->calls--;
    builds_of(&call)->held -= call.held;
    policy_unref((Policy *)exchange->judge.policy);
    arena_deinit(&arena);
}

bool grpc_start(Http2Stream *client, void *proxy) {
    return task_group_start(&((GrpcProxy *)proxy)->tasks, run, client) == 0;
}
