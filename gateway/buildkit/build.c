#include "gateway/buildkit/build.h"

#include "common/http2/stream.h"
#include "gateway/images/images.h"
#include "gateway/objects/egress.h"
#include "policy/buildkit/bases.h"
#include "policy/buildkit/frontend.h"
#include "policy/buildkit/names.h"
#include "policy/buildkit/replies.h"

#include <string.h>
#include <time.h>

static bool list_stored_images(Exchange *exchange, Strings *names) {
    static const char *const kinds[] = {"RepoTags", "RepoDigests"};
    Json *images = NULL;
    if (!exchange_fetch_list(exchange, "/images/json", &images))
        return false;
    JSON_EACH(image, images)
        for (size_t i = 0; i < COUNT(kinds); i++)
            JSON_EACH(name, json_get(image, kinds[i]))
                strings_add(exchange->arena, names, json_text_or(name, "<none>"));
    return true;
}

bool build_gather_facts(GrpcCall *call) {
    Exchange *exchange = &call->exchange;
    Rpc *rpc = &call->rpc;
    if (rpc->method->runs_frontend && !egress_variables(exchange, &rpc->proxy))
        return false;
    return rpc->method->kind != RPC_BUILD || !bases_are_restricted(exchange->judge.policy) ||
           list_stored_images(exchange, &rpc->stored_images);
}

static bool is_build(const GrpcCall *call) {
    return call->rpc.method->kind == RPC_BUILD;
}

static bool follows_build(const GrpcCall *call) {
    return call->rpc.method->kind == RPC_PROGRESS || call->rpc.method->within_build;
}

static GrpcCall *find_unsettled(const GrpcProxy *proxy, const char *build,
                                bool (*wanted)(const GrpcCall *)) {
    GrpcCall *call = proxy->calls;
    while (call && (call->settled || !text_equals(call->rpc.build, build) || !wanted(call)))
        call = call->next;
    return call;
}

static uint64_t *find_refusal(GrpcProxy *proxy, const char *build) {
    for (size_t i = 0; i < REFUSALS_KEPT; i++)
        if (proxy->refused[i] == text_hash(build))
            return &proxy->refused[i];
    return NULL;
}

bool build_was_refused(const GrpcCall *call) {
    return follows_build(call) && find_refusal(call->proxy, call->rpc.build);
}

void build_settle(GrpcCall *call, const Strings *notes) {
    GrpcProxy *proxy = call->proxy;
    const char *build = call->rpc.build;
    if (!build || !is_build(call) || call->settled)
        return;
    call->settled = true;
    /* A client reports a refusal only once its other calls have ended, and the engine makes them
     * wait seconds for a build that it has not heard of. */
    bool refused = !call->engine;
    if (refused && !find_refusal(proxy, build))
        proxy->refused[proxy->refusals++ % REFUSALS_KEPT] = text_hash(build);
    for (GrpcCall *follower; (follower = find_unsettled(proxy, build, follows_build));) {
        Arena *arena = follower->exchange.arena;
        for (size_t i = 0; notes && i < notes->count; i++)
            strings_add(arena, &follower->notes, arena_copy(arena, notes->items[i]));
        follower->settled = true;
        if (refused && follower->engine)
            http2_stream_cancel(follower->engine);
        else
            http2_stream_wake(follower->client);
    }
}

bool build_serve_progress(GrpcCall *call) {
    const char *build = call->rpc.build;
    bool relayed = grpc_forward(call) && grpc_pass_reply(call);
    while (relayed && !call->client->closed && find_unsettled(call->proxy, build, is_build))
        http2_stream_wait(call->client);
    if (build_was_refused(call))
        return grpc_succeed(call, bytes_of(""));
    for (size_t i = 0; relayed && i < call->notes.count; i++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        relayed = grpc_write(
            call, replies_progress_note(call->exchange.arena, build, call->notes.items[i], now));
    }
    return relayed && grpc_pass_ending(call);
}

static bool may_tag(Exchange *exchange, const Strings *tags) {
    for (size_t i = 0; i < tags->count; i++)
        if (!images_may_tag(exchange->gateway, exchange->engine, &exchange->judge, tags->items[i]))
            return false;
    return true;
}

static bool set_tags(GrpcCall *call, Bytes reply, Bytes *frame, Strings *notes) {
    Exchange *exchange = &call->exchange;
    const Rpc *rpc = &call->rpc;
    for (size_t i = 0; i < rpc->tags_by_engine.count; i++)
        images_record_tag(exchange->gateway, exchange->engine, rpc->tags_by_engine.items[i]);
    const char *image = replies_name_image(exchange->arena, reply, &rpc->tags, frame);
    if (!frame->length)
        return judge_fail(&exchange->judge, 502, "the engine's reply to a build is unreadable");
    grpc_renew_policy(call);
    if (rpc->stores_image &&
        !images_adopt(exchange->gateway, exchange->engine, &exchange->judge, image, &rpc->tags))
        return false;
    for (size_t i = 0; i < rpc->tags.count; i++)
        strings_add(exchange->arena, notes,
                    arena_format(exchange->arena, "naming to %s", rpc->tags.items[i]));
    return true;
}

static void audit_build(const GrpcCall *call, bool built) {
    Arena *arena = call->exchange.arena;
    const Rpc *rpc = &call->rpc;
    Text detail = {.arena = arena};
    text_add_format(&detail, "build %s %s",
                    names_build_for_client(arena, call->exchange.judge.project, rpc->build),
                    built                  ? "succeeded"
                    : call->client->closed ? "was cancelled"
                                           : "failed");
    for (size_t i = 0; built && i < rpc->tags.count; i++)
        text_add_format(&detail, ", named %s", rpc->tags.items[i]);
    for (size_t i = 0; built && i < rpc->tags_by_engine.count; i++)
        text_add_format(&detail, ", named %s", rpc->tags_by_engine.items[i]);
    grpc_audit(call, (AuditEntry){.event = AUDIT_CHANGE,
                                  .status = built ? 200 : 500,
                                  .detail = text_string(&detail)});
}

static bool pass_failure(GrpcCall *call) {
    Arena *arena = call->exchange.arena;
    const EngineTraits *engine = call->exchange.judge.engine;
    const char *error = grpc_ending(call, "grpc-message");
    Strings notes = {0};
    if (!frontend_images_are_confined(engine) && error && strstr(error, "parse error"))
        strings_add(arena, &notes,
                    arena_format(arena,
                                 "container-gateway: on Docker %s a `# syntax=` line is not "
                                 "followed; newer Dockerfile syntax needs Docker 25.0.2 or later",
                                 engine->version_text));
    if (bases_are_restricted(call->exchange.judge.policy) && error && strstr(error, BASES_DENIED)) {
        Judge refusal = {.arena = arena};
        judge_refuse(&refusal, RULE_IMAGE_PULL,
                     "the build needs an image that images.pull does not list; use one that it "
                     "lists, or ask the user to add it");
        grpc_audit(call, (AuditEntry){.event = AUDIT_DENIED,
                                      .rule = RULE_IMAGE_PULL,
                                      .status = 403,
                                      .detail = refusal.verdict.detail});
        strings_add(arena, &notes, judge_message(&refusal));
    }
    build_settle(call, &notes);
    return grpc_pass_ending(call);
}

bool build_serve(GrpcCall *call) {
    Exchange *exchange = &call->exchange;
    const Rpc *rpc = &call->rpc;
    if (!may_tag(exchange, &rpc->tags) || !may_tag(exchange, &rpc->tags_by_engine))
        return false;
    uint64_t *earlier_refusal = find_refusal(call->proxy, rpc->build);
    if (earlier_refusal)
        *earlier_refusal = 0;
    grpc_audit(call, (AuditEntry){.event = AUDIT_FORWARD});
    Bytes reply = {0}, extra, frame = {0};
    int more = grpc_forward(call) ? grpc_read_reply(call, exchange->arena, &reply) : -1;
    if (more > 0)
        more = grpc_read_reply(call, exchange->arena, &extra);
    if (more > 0)
        judge_fail(&exchange->judge, 502, "the engine answered a build twice");
    if (more || !text_equals(grpc_ending(call, "grpc-status"), "0")) {
        audit_build(call, false);
        return !more && pass_failure(call);
    }
    Strings notes = {0};
    bool named = set_tags(call, reply, &frame, &notes);
    audit_build(call, named);
    build_settle(call, &notes);
    return named && grpc_succeed(call, frame);
}
