#include "gateway/handlers/buildkit/build.h"

#include "common/http2/stream.h"
#include "gateway/core/gateway.h"
#include "gateway/images/tags.h"
#include "gateway/network/egress.h"
#include "policy/buildkit/bases.h"
#include "policy/buildkit/frontend.h"
#include "policy/buildkit/names.h"
#include "policy/buildkit/replies.h"

#include <string.h>
#include <time.h>

static bool list_stored_images(Context *context, Strings *names) {
    static const char *const kinds[] = {"RepoTags", "RepoDigests"};
    Json *images = NULL;
    if (!context_fetch_list(context, "/images/json", &images))
        return false;
    JSON_EACH(image, images)
        for (size_t i = 0; i < COUNT(kinds); i++)
            JSON_EACH(name, json_get(image, kinds[i]))
                strings_add(context->arena, names, json_text_or(name, "<none>"));
    return true;
}

bool build_gather_facts(GrpcCall *call) {
    Context *context = &call->context;
    Rpc *rpc = &call->rpc;
    if (rpc->method->runs_frontend && !egress_for_build(context, &rpc->proxy))
        return false;
    return rpc->method->kind != RPC_BUILD || !bases_are_restricted(context->judge.policy) ||
           list_stored_images(context, &rpc->stored_images);
}

static bool is_build(const GrpcCall *call) {
    return call->rpc.method->kind == RPC_BUILD;
}

static GrpcCall *find_unsettled(const GrpcProxy *proxy, const char *build,
                                bool (*wanted)(const GrpcCall *)) {
    GrpcCall *call = proxy->calls;
    while (call && (call->settled || !text_equals(call->rpc.build, build) || !wanted(call)))
        call = call->next;
    return call;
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
    if (refused)
        grpc_note_refusal(call);
    for (GrpcCall *follower; (follower = find_unsettled(proxy, build, grpc_follows_build));) {
        Arena *arena = follower->context.arena;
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
    if (grpc_build_was_refused(call))
        return grpc_succeed(call, bytes_of(""));
    for (size_t i = 0; relayed && i < call->notes.count; i++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        relayed = grpc_write(
            call, replies_progress_note(call->context.arena, build, call->notes.items[i], now));
    }
    return relayed && grpc_pass_ending(call);
}

static bool may_tag(Context *context, const Strings *tags) {
    for (size_t i = 0; i < tags->count; i++)
        if (!tags_check_early(context, tags->items[i]))
            return false;
    return true;
}

static bool adopt_image(Context *context, const char *image, const Strings *tags) {
    const char *id = progress_bare_id(context->arena, image);
    if (!id)
        return judge_fail(&context->judge, 502, "the engine did not name the image that it built");
    return tags_adopt(context, &(Adoption){.id = id, .texts = tags, .by_buildkit = true});
}

static bool set_tags(GrpcCall *call, Bytes reply, Bytes *frame, Strings *notes) {
    Context *context = &call->context;
    const Rpc *rpc = &call->rpc;
    for (size_t i = 0; i < rpc->tags_by_engine.count; i++)
        store_record(context, rpc->tags_by_engine.items[i], &(Strings){0});
    const char *image = replies_name_image(context->arena, reply, &rpc->tags, frame);
    if (!frame->length)
        return judge_fail(&context->judge, 502, "the engine's reply to a build is unreadable");
    context_renew_policy(&call->context);
    if (rpc->stores_image && !adopt_image(context, image, &rpc->tags))
        return false;
    for (size_t i = 0; i < rpc->tags.count; i++)
        strings_add(context->arena, notes,
                    arena_format(context->arena, "naming to %s", rpc->tags.items[i]));
    return true;
}

static void audit_build(const GrpcCall *call, bool built) {
    Arena *arena = call->context.arena;
    const Rpc *rpc = &call->rpc;
    Text detail = {.arena = arena};
    text_add_format(&detail, "build %s %s",
                    names_build_for_client(arena, call->context.judge.project, rpc->build),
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
    Arena *arena = call->context.arena;
    const EngineTraits *engine = call->context.judge.engine;
    const char *error = grpc_ending(call, "grpc-message");
    Strings notes = {0};
    if (!frontend_images_are_confined(engine) && error && strstr(error, "parse error"))
        strings_add(arena, &notes,
                    arena_format(arena,
                                 "container-gateway: on Docker %s a `# syntax=` line is not "
                                 "followed; newer Dockerfile syntax needs Docker 25.0.2 or later",
                                 engine->version_text));
    if (bases_are_restricted(call->context.judge.policy) && error && strstr(error, BASES_DENIED)) {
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
    Context *context = &call->context;
    const Rpc *rpc = &call->rpc;
    if (!may_tag(context, &rpc->tags) || !may_tag(context, &rpc->tags_by_engine))
        return false;
    grpc_forget_refusal(call->proxy, rpc->build);
    grpc_audit(call, (AuditEntry){.event = AUDIT_FORWARD});
    Bytes reply = {0}, extra, frame = {0};
    int more = grpc_forward(call) ? grpc_read_reply(call, context->arena, &reply) : -1;
    if (more > 0)
        more = grpc_read_reply(call, context->arena, &extra);
    if (more > 0)
        judge_fail(&context->judge, 502, "the engine answered a build twice");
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
