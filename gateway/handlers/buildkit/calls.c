#include "gateway/handlers/buildkit/calls.h"

#include "common/http2/stream.h"
#include "gateway/builds/builds.h"
#include "gateway/handlers/buildkit/build.h"
#include "gateway/handlers/buildkit/session.h"
#include "policy/buildkit/calls.h"
#include "policy/buildkit/replies.h"
#include "policy/images/names.h"

static bool read_single_message(GrpcCall *call, Arena *arena, Bytes *message) {
    char extra = 0;
    if (grpc_read_request(call, arena, message) > 0 &&
        http2_stream_read(call->client, &extra, 1) == 0)
        return true;
    return !call->client->closed && judge_refuse(&call->context.judge, RULE_MALFORMED,
                                                 "a BuildKit call must be one whole gRPC message");
}

static bool judge_needs(GrpcCall *call) {
    Judge *judge = &call->context.judge;
    const Rpc *rpc = &call->rpc;
    ImageName name;
    for (size_t i = 0; i < rpc->pulls.count; i++)
        if (!reference_judge(judge, rpc->pulls.items[i], &name) || !names_may_pull(judge, &name))
            return false;
    for (size_t i = 0; i < rpc->pushes.count; i++)
        if (!reference_judge(judge, rpc->pushes.items[i], &name) || !names_may_push(judge, &name))
            return false;
    for (size_t i = 0; i < rpc->blobs.count; i++)
        if (!owned_has(&call->context.gateway->builds->blobs, rpc->blobs.items[i]))
            return judge_refuse(judge, RULE_BUILD_OWNER,
                                "%s is not in a record of this project's builds; list the "
                                "history first",
                                rpc->blobs.items[i]);
    for (size_t i = 0; i < rpc->sessions.count; i++)
        if (!builds_owns_session(call->context.gateway, rpc->sessions.items[i]))
            return judge_refuse(judge, RULE_BUILD_OWNER,
                                "the build names a session that this project did not open; open "
                                "it with POST /session");
    return true;
}

static bool judge_request(GrpcCall *call) {
    Judge *judge = &call->context.judge;
    Rpc *rpc = &call->rpc;
    SCOPED(arena_deinit) Arena scratch = {0};
    Bytes message = {0};
    if (call->context.gateway->builds->calls > GRPC_CALLS_MAX)
        return judge_fail(judge, 413, "over %d BuildKit calls are under way", GRPC_CALLS_MAX);
    if (!rpc_route(judge, &call->client->headers, rpc))
        return false;
    if (rpc->method->kind == RPC_SESSION)
        return true;
    if (!read_single_message(call, &scratch, &message))
        return false;
    /* A client could keep an old policy by sending its message slowly, so the policy is taken only
     * now. */
    context_renew_policy(&call->context);
    /* rpc_judge runs even if a fact is missing, since it finds the name of the call's build. */
    bool has_facts = build_gather_facts(call);
    return rpc_judge(judge, message, rpc) && has_facts && judge_needs(call);
}

static bool pass_own_history(GrpcCall *call) {
    if (!grpc_pass_head(call))
        return false;
    for (;;) {
        SCOPED(arena_deinit) Arena arena = {0};
        Bytes message, frame;
        Strings blobs = {0};
        int more = grpc_read_reply(call, &arena, &message);
        if (more <= 0)
            return more == 0;
        bool shown =
            replies_show_event(&arena, call->context.judge.project, message, &frame, &blobs);
        if (arena.failed)
            return judge_out_of_memory(&call->context.judge);
        for (size_t i = 0; i < blobs.count; i++)
            owned_add(&call->context.gateway->builds->blobs, blobs.items[i]);
        if (shown && !grpc_write(call, frame))
            return false;
    }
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

static void run(void *client) {
    Arena arena = {0};
    GrpcProxy *proxy = ((Http2Stream *)client)->connection->data;
    GrpcCall call = {.proxy = proxy,
                     .context =
                         context_open(proxy->context->gateway, proxy->context->engine, &arena),
                     .client = client,
                     .next = proxy->calls};
    proxy->calls = &call;
    call.context.gateway->builds->calls++;

    bool served = judge_request(&call) && serve(&call);
    if (!served && arena.failed)
        judge_out_of_memory(&call.context.judge);
    build_settle(&call, NULL);
    if (!served && call.context.judge.verdict.status)
        grpc_report_verdict(&call);
    else if (!served)
        grpc_repeat_refusal(&call);

    GrpcCall **link = &proxy->calls;
    while (*link != &call)
        link = &(*link)->next;
    *link = call.next;
    http2_stream_close(call.engine);
    http2_stream_close(call.client);
    call.context.gateway->builds->calls--;
    call.context.gateway->builds->held -= call.held;
    context_close(&call.context);
    arena_deinit(&arena);
}

bool grpc_start(Http2Stream *client, void *proxy) {
    return task_group_start(&((GrpcProxy *)proxy)->tasks, run, client) == 0;
}
