#include "gateway/buildkit/build.h"

#include "gateway/images/images.h"
#include "policy/base/url.h"
#include "policy/buildkit/frontend.h"
#include "policy/buildkit/names.h"
#include "policy/buildkit/replies.h"

#include <string.h>

static bool is_of_build(const Errand *errand, RpcKind kind, const char *build) {
    return errand->rpc.build && errand->rpc.method->kind == kind && !errand->settled &&
           text_equals(errand->rpc.build, build);
}

static Errand *find_unsettled(const Link *link, RpcKind kind, const char *build) {
    Errand *errand = link->errands;
    while (errand && !is_of_build(errand, kind, build))
        errand = errand->next;
    return errand;
}

void build_settle(Errand *errand, const Strings *notes) {
    Link *link = errand->link;
    const char *build = errand->rpc.build;
    if (!build || !is_of_build(errand, RPC_BUILD, build))
        return;
    errand->settled = true;
    /* A client reports a refusal only once its progress has ended, and the engine waits seconds
     * for a build that it has not heard of. */
    bool never_started = !errand->engine;
    if (never_started)
        link->refused[link->refusals++ % REFUSALS_KEPT] = text_hash(build);
    for (Errand *progress; (progress = find_unsettled(link, RPC_PROGRESS, build));) {
        Arena *arena = progress->exchange.arena;
        for (size_t i = 0; notes && i < notes->count; i++)
            strings_add(arena, &progress->notes, arena_copy(arena, notes->items[i]));
        progress->settled = true;
        progress->dismissed = never_started;
        if (never_started && progress->engine && !progress->engine->closed)
            stream_cancel(progress->engine);
        else
            stream_wake(progress->client);
    }
}

static bool was_refused(const Link *link, const char *build) {
    for (size_t i = 0; i < link->refusals && i < REFUSALS_KEPT; i++)
        if (link->refused[i] == text_hash(build))
            return true;
    return false;
}

bool build_serve_progress(Errand *errand) {
    const char *build = errand->rpc.build;
    errand->dismissed = was_refused(errand->link, build);
    bool relayed = !errand->dismissed && errand_forward(errand) && errand_pass_reply(errand);
    while (relayed && !errand->client->closed && find_unsettled(errand->link, RPC_BUILD, build))
        stream_wait(errand->client);
    if (errand->dismissed)
        return errand_succeed(errand, bytes_of(""));
    for (size_t i = 0; relayed && i < errand->notes.count; i++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        relayed = errand_write(errand, replies_progress_note(errand->exchange.arena, build,
                                                             errand->notes.items[i], now));
    }
    return relayed && errand_pass_ending(errand);
}

static bool may_tag(Exchange *exchange, const Strings *tags) {
    for (size_t i = 0; i < tags->count; i++)
        if (!images_may_tag(exchange->gateway, exchange->engine, &exchange->judge, tags->items[i]))
            return false;
    return true;
}

static bool set_tag(Exchange *exchange, const char *image, const char *tag) {
    Arena *arena = exchange->arena;
    const char *colon = strrchr(tag, ':');
    if (!colon || !images_may_tag(exchange->gateway, exchange->engine, &exchange->judge, tag))
        return false;
    const char *repository = arena_slice(arena, tag, (size_t)(colon - tag));
    const char *path = arena_format(arena, "/images/%s/tag?repo=%s&tag=%s", image,
                                    url_escaped(arena, repository), colon + 1);
    Json *answer = NULL;
    int status = engine_ask(exchange->engine, arena, "POST", path, NULL, &answer);
    if (status / 100 != 2)
        return judge_fail(&exchange->judge, 502, "the image %s was built, but not named %s: %s",
                          image, tag, engine_complaint(arena, status, answer));
    images_record_tag(exchange->gateway, exchange->engine, tag);
    return true;
}

static bool set_tags(Errand *errand, Bytes reply, Bytes *frame, Strings *notes) {
    Exchange *exchange = &errand->exchange;
    const Strings *tags = &errand->rpc.tags;
    const char *image = replies_name_image(exchange->arena, reply, tags, frame);
    if (tags->count && !text_made_of(text_after(image, "sha256:"), TEXT_HEX))
        return judge_fail(&exchange->judge, 502, "the engine built no image to name %s",
                          tags->items[0]);
    errand_renew_policy(errand);
    for (size_t i = 0; i < tags->count; i++) {
        if (!set_tag(exchange, image, tags->items[i]))
            return false;
        strings_add(exchange->arena, notes,
                    arena_format(exchange->arena, "naming to %s", tags->items[i]));
    }
    return true;
}

static void audit_build(const Errand *errand, bool built) {
    Arena *arena = errand->exchange.arena;
    const Rpc *rpc = &errand->rpc;
    Text detail = {.arena = arena};
    text_add_format(&detail, "build %s %s",
                    names_build_for_client(arena, errand->exchange.judge.project, rpc->build),
                    built                    ? "succeeded"
                    : errand->client->closed ? "was cancelled"
                                             : "failed");
    for (size_t i = 0; built && i < rpc->tags.count; i++)
        text_add_format(&detail, ", named %s", rpc->tags.items[i]);
    for (size_t i = 0; built && i < rpc->tags_by_engine.count; i++)
        text_add_format(&detail, ", named %s", rpc->tags_by_engine.items[i]);
    errand_audit(errand, built ? 200 : 500, text_string(&detail));
}

static bool pass_failure(Errand *errand) {
    Arena *arena = errand->exchange.arena;
    const EngineTraits *engine = errand->exchange.judge.engine;
    const char *error = errand_ending(errand, "grpc-message");
    Strings notes = {0};
    if (!frontend_images_are_confined(engine) && error && strstr(error, "parse error"))
        strings_add(arena, &notes,
                    arena_format(arena,
                                 "container-gateway: on Docker %s a `# syntax=` line is not "
                                 "followed; newer Dockerfile syntax needs Docker 25.0.2 or later",
                                 engine->version_text));
    build_settle(errand, &notes);
    return errand_pass_ending(errand);
}

bool build_serve(Errand *errand) {
    Exchange *exchange = &errand->exchange;
    const Rpc *rpc = &errand->rpc;
    if (!may_tag(exchange, &rpc->tags) || !may_tag(exchange, &rpc->tags_by_engine))
        return false;
    Bytes reply = {0}, extra, frame = {0};
    int more = errand_forward(errand) ? errand_read_reply(errand, exchange->arena, &reply) : -1;
    if (more > 0)
        more = errand_read_reply(errand, exchange->arena, &extra);
    if (more > 0)
        judge_fail(&exchange->judge, 502, "the engine answered a build twice");
    if (more || !text_equals(errand_ending(errand, "grpc-status"), "0")) {
        audit_build(errand, false);
        return !more && pass_failure(errand);
    }
    for (size_t i = 0; i < rpc->tags_by_engine.count; i++)
        images_record_tag(exchange->gateway, exchange->engine, rpc->tags_by_engine.items[i]);
    Strings notes = {0};
    bool named = set_tags(errand, reply, &frame, &notes);
    audit_build(errand, named);
    build_settle(errand, &notes);
    return named && errand_succeed(errand, frame);
}
