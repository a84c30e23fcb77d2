#include "gateway/handlers/buildkit/grpc.h"

#include "common/base/url.h"
#include "common/http2/stream.h"
#include "common/system/log.h"
#include "gateway/builds/builds.h"

#include <stdlib.h>
#include <string.h>

enum {
    PIECE_SIZE = 16 * 1024
};

/* The request */

/* Returns 1 with the next message, 0 at the end, or -1, perhaps with a verdict. A client's message
 * counts against HELD_MAX until its next one, or the end of the call. */
static int read_message(GrpcCall *call, Http2Stream *stream, Arena *arena, Bytes *message) {
    Judge *judge = &call->context.judge;
    Builds *builds = call->context.gateway->builds;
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
        judge_out_of_memory(judge);
    *message = (Bytes){data, length};
    return data && http2_stream_read_exactly(stream, data, length) ? 1 : -1;
}

int grpc_read_request(GrpcCall *call, Arena *arena, Bytes *message) {
    return read_message(call, call->client, arena, message);
}

/* The engine's reply */

bool grpc_follows_build(const GrpcCall *call) {
    return call->rpc.method->kind == RPC_PROGRESS || call->rpc.method->within_build;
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
    case 503:
        return "14"; /* UNAVAILABLE */
    default:
        return "13"; /* INTERNAL */
    }
}

static RefusedBuild *find_refusal(GrpcProxy *proxy, const char *build) {
    for (size_t i = 0; i < REFUSALS_KEPT; i++)
        if (proxy->refused[i].build == text_hash(build))
            return &proxy->refused[i];
    return NULL;
}

void grpc_note_refusal(const GrpcCall *call) {
    GrpcProxy *proxy = call->proxy;
    const Judge *judge = &call->context.judge;
    RefusedBuild *slot = find_refusal(proxy, call->rpc.build);
    if (!slot)
        slot = &proxy->refused[proxy->refusals++ % REFUSALS_KEPT];
    free(slot->message);
    *slot = (RefusedBuild){text_hash(call->rpc.build), grpc_status_of(&judge->verdict),
                           judge->verdict.status ? strdup(judge_message(judge)) : NULL};
}

void grpc_forget_refusal(GrpcProxy *proxy, const char *build) {
    for (RefusedBuild *slot = proxy->refused; slot < proxy->refused + REFUSALS_KEPT; slot++) {
        if (build && slot->build != text_hash(build))
            continue;
        free(slot->message);
        *slot = (RefusedBuild){0};
    }
}

bool grpc_build_was_refused(const GrpcCall *call) {
    return grpc_follows_build(call) && find_refusal(call->proxy, call->rpc.build);
}

/* An error's details hold the Dockerfile, and nghttp2 ends the connection at a header over 64 KiB.
 * The error's text comes before them. It is kept for the calls that fail after its own. */
static const char *interrupted_error(GrpcProxy *proxy) {
    for (const Http2Stream *stream = proxy->engine.streams; stream && !proxy->interrupted;
         stream = stream->next) {
        const char *text = pairs_get(&stream->trailers, "grpc-message");
        if (text && stream->closed && !stream->ended)
            proxy->interrupted = url_decode(proxy->context->arena, bytes_of(text), false);
    }
    return proxy->interrupted;
}

static bool engine_failed(GrpcCall *call) {
    Judge *judge = &call->context.judge;
    if (call->client->closed || grpc_build_was_refused(call))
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
    if (call->context.arena->failed)
        return judge_out_of_memory(&call->context.judge);
    if (call->client->closed || grpc_build_was_refused(call))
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

/* A head that holds the status is the whole reply, and is sent by grpc_pass_ending. */
bool grpc_pass_head(GrpcCall *call) {
    const Pairs *head = &call->engine->headers;
    return pairs_get(head, "grpc-status") || http2_stream_answer(call->client, head);
}

bool grpc_write(GrpcCall *call, Bytes frame) {
    Arena *arena = call->context.arena;
    Pairs head = {0};
    if (!call->client->answered)
        add_head(arena, &head);
    if (arena->failed)
        return judge_out_of_memory(&call->context.judge);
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
        return judge_fail(&call->context.judge, 502, "the engine's reply is not gRPC");
    return finish(call, ending_of(call));
}

bool grpc_succeed(GrpcCall *call, Bytes frame) {
    Pair success = {"grpc-status", "0"};
    return grpc_write(call, frame) && finish(call, &(Pairs){&success, 1});
}

bool grpc_pass_reply(GrpcCall *call) {
    if (!grpc_pass_head(call))
        return false;
    char piece[PIECE_SIZE];
    ssize_t count = 0;
    while ((count = http2_stream_read(call->engine, piece, sizeof piece)) > 0)
        if (!grpc_write(call, (Bytes){piece, (size_t)count}))
            return false;
    return count == 0 || engine_failed(call);
}

void grpc_audit(const GrpcCall *call, AuditEntry entry) {
    entry.engine = engine_kind_name(call->context.engine->traits.kind);
    entry.method = "POST";
    entry.path = pairs_get(&call->client->headers, ":path");
    audit_record(call->context.gateway->audit, &entry);
}

static void finish_with_error(GrpcCall *call, const char *status, const char *text) {
    Text message = {.arena = call->context.arena};
    url_encode(&message, text, " !\"#$&'()*,/:;<=>?@[\\]^`{|}");
    Pair fields[] = {{"grpc-status", status},
                     {"grpc-message", message.arena->failed ? "container-gateway: out of memory"
                                                            : text_string(&message)}};
    finish(call, &(Pairs){fields, COUNT(fields)});
}

void grpc_report_verdict(GrpcCall *call) {
    const Judge *judge = &call->context.judge;
    const Verdict *verdict = &judge->verdict;
    if (verdict->rule != RULE_NONE)
        grpc_audit(call, (AuditEntry){.event = AUDIT_DENIED,
                                      .rule = verdict->rule,
                                      .status = verdict->status,
                                      .detail = verdict->detail});
    else
        log_say(LOG_WARNING, "BuildKit: %s", verdict->detail);
    finish_with_error(call, grpc_status_of(verdict), judge_message(judge));
}

/* A client prints the error of whichever of a build's calls fails first, so each must give the
 * reason. */
void grpc_repeat_refusal(GrpcCall *call) {
    if (!call->rpc.build || !grpc_follows_build(call))
        return;
    const RefusedBuild *refusal = find_refusal(call->proxy, call->rpc.build);
    if (refusal && refusal->message)
        finish_with_error(call, refusal->status, refusal->message);
}
