#include "gateway/buildkit/errand.h"

#include "common/base/url.h"
#include "common/system/log.h"
#include "gateway/buildkit/build.h"
#include "gateway/buildkit/session.h"
#include "gateway/images/images.h"
#include "policy/buildkit/replies.h"

enum {
    PIECE_SIZE = 16 * 1024
};

static Builds *builds_of(const Errand *errand) {
    return errand->exchange.gateway->builds;
}

/* Reading and judging the request */

/* Returns 1 with the next message, 0 at the end, or -1, perhaps with a verdict. A client's message
 * counts against HELD_MAX until its next one, or the end of the call. */
static int read_message(Errand *errand, Stream *stream, Arena *arena, Bytes *message) {
    Judge *judge = &errand->exchange.judge;
    Builds *builds = builds_of(errand);
    char prefix[FRAME_PREFIX];
    size_t length = 0;
    ssize_t first = stream_read(stream, prefix, 1);
    if (first <= 0)
        return (int)first;
    if (!stream_read_exactly(stream, prefix + 1, sizeof prefix - 1) ||
        !frame_length(judge, prefix, &length))
        return -1;
    if (stream == errand->client) {
        size_t others = builds->held - errand->held;
        if (length > HELD_MAX - others) {
            judge_fail(judge, 413, "the BuildKit calls under way hold over %d bytes", HELD_MAX);
            return -1;
        }
        errand->held = length;
        builds->held = others + length;
    }
    char *data = arena_grow(arena, NULL, 0, length);
    if (!data)
        judge_fail(judge, 500, "out of memory");
    *message = (Bytes){data, length};
    return data && stream_read_exactly(stream, data, length) ? 1 : -1;
}

int errand_read_request(Errand *errand, Arena *arena, Bytes *message) {
    return read_message(errand, errand->client, arena, message);
}

static bool read_only_message(Errand *errand, Arena *arena, Bytes *message) {
    char extra = 0;
    if (errand_read_request(errand, arena, message) > 0 &&
        stream_read(errand->client, &extra, 1) == 0)
        return true;
    return !errand->client->closed &&
           judge_refuse(&errand->exchange.judge, RULE_MALFORMED,
                        "a BuildKit call must be one whole gRPC message");
}

static bool judge_needs(Errand *errand) {
    Judge *judge = &errand->exchange.judge;
    const Rpc *rpc = &errand->rpc;
    for (size_t i = 0; i < rpc->pulls.count; i++)
        if (!images_may_pull(judge, rpc->pulls.items[i]))
            return false;
    for (size_t i = 0; i < rpc->pushes.count; i++)
        if (!images_may_push(judge, rpc->pushes.items[i]))
            return false;
    for (size_t i = 0; i < rpc->blobs.count; i++)
        if (!owned_has(&builds_of(errand)->blobs, rpc->blobs.items[i]))
            return judge_refuse(judge, RULE_BUILD_OWNER,
                                "%s is not in a record of this project's builds; list the "
                                "history first",
                                rpc->blobs.items[i]);
    for (size_t i = 0; i < rpc->sessions.count; i++)
        if (!owned_await(&builds_of(errand)->sessions, rpc->sessions.items[i], SESSION_WAIT_MS))
            return judge_refuse(judge, RULE_BUILD_OWNER,
                                "the build names a session that this project did not open; open "
                                "it with POST /session");
    return true;
}

void errand_renew_policy(Errand *errand) {
    Judge *judge = &errand->exchange.judge;
    const Policy *old = judge->policy;
    judge->policy = policy_ref(errand->exchange.gateway->policy);
    if (old)
        policy_unref((Policy *)old);
}

static bool judge_request(Errand *errand) {
    Judge *judge = &errand->exchange.judge;
    Rpc *rpc = &errand->rpc;
    SCOPED(arena_deinit) Arena scratch = {0};
    Bytes message = {0};
    if (builds_of(errand)->errands > ERRANDS_MAX)
        return judge_fail(judge, 413, "over %d BuildKit calls are under way", ERRANDS_MAX);
    if (!rpc_route(judge, &errand->client->headers, rpc))
        return false;
    if (rpc->method->kind == RPC_SESSION)
        return true;
    if (!read_only_message(errand, &scratch, &message))
        return false;
    /* The client chooses how long its message takes to arrive. */
    errand_renew_policy(errand);
    /* Even a call that fails for want of a fact has to know its build. */
    bool has_facts = build_gather_facts(errand);
    return rpc_judge(judge, message, rpc) && has_facts && judge_needs(errand);
}

/* The engine's reply */

/* An error's details hold the Dockerfile, and nghttp2 ends the connection at a header over 64 KiB.
 * The error's text comes before them. It is kept for the calls that fail after its own. */
static const char *interrupted_error(Link *link) {
    for (const Stream *stream = link->engine.streams; stream && !link->interrupted;
         stream = stream->next) {
        const char *text = pairs_get(&stream->trailers, "grpc-message");
        if (text && stream->closed && !stream->ended)
            link->interrupted = url_decode(link->exchange->arena, bytes_of(text), false);
    }
    return link->interrupted;
}

static bool engine_failed(Errand *errand) {
    Judge *judge = &errand->exchange.judge;
    if (errand->client->closed || build_was_refused(errand))
        return false;
    const char *error = interrupted_error(errand->link);
    if (error)
        return judge_fail(judge, 502, "the engine's error, without its oversize details: %s",
                          error);
    int problem = errand->link->engine.problem;
    return judge_fail(judge, 502, "the engine's BuildKit did not answer: %s",
                      problem ? nghttp2_strerror(problem) : "the call was cut off");
}

bool errand_forward(Errand *errand) {
    if (errand->exchange.arena->failed)
        return judge_fail(&errand->exchange.judge, 500, "out of memory");
    if (errand->client->closed || build_was_refused(errand))
        return false;
    errand->engine =
        stream_open(&errand->link->engine, &errand->rpc.headers, errand->rpc.frame, errand->client);
    return (errand->engine && stream_await_head(errand->engine)) || engine_failed(errand);
}

int errand_read_reply(Errand *errand, Arena *arena, Bytes *message) {
    int result = read_message(errand, errand->engine, arena, message);
    if (result < 0)
        engine_failed(errand);
    return result;
}

static const Pairs *ending_of(const Errand *errand) {
    const Stream *engine = errand->engine;
    return engine->trailers.count ? &engine->trailers : &engine->headers;
}

const char *errand_ending(const Errand *errand, const char *name) {
    return pairs_get(ending_of(errand), name);
}

/* Answering */

static void add_head(Arena *arena, Pairs *fields) {
    pairs_add(arena, fields, ":status", "200");
    pairs_add(arena, fields, "content-type", "application/grpc");
}

/* A head that holds the status is the whole reply, and goes as its end. */
static bool pass_head(Errand *errand) {
    const Pairs *head = &errand->engine->headers;
    return pairs_get(head, "grpc-status") || stream_answer(errand->client, head);
}

bool errand_write(Errand *errand, Bytes frame) {
    Arena *arena = errand->exchange.arena;
    Pairs head = {0};
    if (!errand->client->answered)
        add_head(arena, &head);
    if (arena->failed)
        return judge_fail(&errand->exchange.judge, 500, "out of memory");
    return (!head.count || stream_answer(errand->client, &head)) &&
           stream_write(errand->client, frame);
}

static bool finish(Errand *errand, const Pairs *fields) {
    /* Not the call's arena, which may have failed. */
    SCOPED(arena_deinit) Arena arena = {0};
    Pairs ending = {0};
    if (!errand->client->answered)
        add_head(&arena, &ending);
    for (size_t i = 0; i < fields->count; i++)
        if (text_starts(fields->items[i].key, "grpc-"))
            pairs_add(&arena, &ending, fields->items[i].key, fields->items[i].value);
    return !arena.failed && stream_finish(errand->client, &ending);
}

bool errand_pass_ending(Errand *errand) {
    if (!errand_ending(errand, "grpc-status"))
        return judge_fail(&errand->exchange.judge, 502, "the engine's reply is not gRPC");
    return finish(errand, ending_of(errand));
}

bool errand_succeed(Errand *errand, Bytes frame) {
    Pair success = {"grpc-status", "0"};
    return errand_write(errand, frame) && finish(errand, &(Pairs){&success, 1});
}

bool errand_pass_reply(Errand *errand) {
    if (!pass_head(errand))
        return false;
    char piece[PIECE_SIZE];
    ssize_t count = 0;
    while ((count = stream_read(errand->engine, piece, sizeof piece)) > 0)
        if (!errand_write(errand, (Bytes){piece, (size_t)count}))
            return false;
    return count == 0 || engine_failed(errand);
}

static bool pass_own_history(Errand *errand) {
    if (!pass_head(errand))
        return false;
    for (;;) {
        SCOPED(arena_deinit) Arena arena = {0};
        Bytes message, frame;
        Strings blobs = {0};
        int more = errand_read_reply(errand, &arena, &message);
        if (more <= 0)
            return more == 0;
        bool shown =
            replies_show_event(&arena, errand->exchange.judge.project, message, &frame, &blobs);
        if (arena.failed)
            return judge_fail(&errand->exchange.judge, 500, "out of memory");
        for (size_t i = 0; i < blobs.count; i++)
            owned_add(&builds_of(errand)->blobs, blobs.items[i]);
        if (shown && !errand_write(errand, frame))
            return false;
    }
}

void errand_audit(const Errand *errand, AuditEntry entry) {
    entry.engine = engine_kind_name(errand->exchange.engine->traits.kind);
    entry.method = "POST";
    entry.path = pairs_get(&errand->client->headers, ":path");
    audit_record(errand->exchange.gateway->audit, &entry);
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

static void report_verdict(Errand *errand) {
    const Judge *judge = &errand->exchange.judge;
    const Verdict *verdict = &judge->verdict;
    if (verdict->rule != RULE_NONE)
        errand_audit(errand, (AuditEntry){.event = AUDIT_DENIED,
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
    finish(errand, &(Pairs){fields, COUNT(fields)});
}

static bool serve(Errand *errand) {
    switch (errand->rpc.method->kind) {
    case RPC_RELAY:
        return errand_forward(errand) && errand_pass_reply(errand) && errand_pass_ending(errand);
    case RPC_HISTORY:
        return errand_forward(errand) && pass_own_history(errand) && errand_pass_ending(errand);
    case RPC_BUILD:
        return build_serve(errand);
    case RPC_PROGRESS:
        return build_serve_progress(errand);
    case RPC_SESSION:
        return session_serve(errand);
    case RPC_DISCARD:
        return errand_succeed(errand, (Bytes){"\0\0\0\0\0", FRAME_PREFIX});
    case RPC_DENY:
        break;
    }
    return false;
}

/* Life cycle */

void link_leave(Link *link) {
    if (--link->tasks == 0)
        task_wake(link->closer);
}

static void run(void *client) {
    Arena arena = {0};
    Link *link = ((Stream *)client)->channel->data;
    Errand errand = {
        .link = link, .exchange = *link->exchange, .client = client, .next = link->errands};
    Exchange *exchange = &errand.exchange;
    exchange->arena = &arena;
    exchange->judge = (Judge){.arena = &arena,
                              .project = &exchange->gateway->project,
                              .engine = &exchange->engine->traits};
    errand_renew_policy(&errand);
    link->errands = &errand;
    link->tasks++;
    builds_of(&errand)->errands++;

    bool served = judge_request(&errand) && serve(&errand);
    build_settle(&errand, NULL);
    if (!served && exchange->judge.verdict.status)
        report_verdict(&errand);

    Errand **place = &link->errands;
    while (*place != &errand)
        place = &(*place)->next;
    *place = errand.next;
    stream_close(errand.engine);
    stream_close(errand.client);
    builds_of(&errand)->errands--;
    builds_of(&errand)->held -= errand.held;
    policy_unref((Policy *)exchange->judge.policy);
    arena_deinit(&arena);
    link_leave(link);
}

void errand_start(Stream *client, void *link) {
    (void)link;
    if (task_start(run, client) < 0)
        stream_close(client);
}
