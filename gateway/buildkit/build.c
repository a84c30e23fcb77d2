#include "gateway/buildkit/build.h"

#include "gateway/images/images.h"
#include "gateway/objects/egress.h"
#include "policy/buildkit/bases.h"
#include "policy/buildkit/frontend.h"
#include "policy/buildkit/names.h"
#include "policy/buildkit/replies.h"

#include <string.h>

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

bool build_gather_facts(Errand *errand) {
    Exchange *exchange = &errand->exchange;
    Rpc *rpc = &errand->rpc;
    if (rpc->method->runs_frontend && !egress_variables(exchange, &rpc->proxy))
        return false;
    return rpc->method->kind != RPC_BUILD || !bases_are_restricted(exchange->judge.policy) ||
           list_stored_images(exchange, &rpc->stored_images);
}

static bool is_build(const Errand *errand) {
    return errand->rpc.method->kind == RPC_BUILD;
}

static bool follows_build(const Errand *errand) {
    return errand->rpc.method->kind == RPC_PROGRESS || errand->rpc.method->within_build;
}

static Errand *find_unsettled(const Link *link, const char *build, bool (*wanted)(const Errand *)) {
    Errand *errand = link->errands;
    while (errand && (errand->settled || !text_equals(errand->rpc.build, build) || !wanted(errand)))
        errand = errand->next;
    return errand;
}

static uint64_t *find_refusal(Link *link, const char *build) {
    for (size_t i = 0; i < REFUSALS_KEPT; i++)
        if (link->refused[i] == text_hash(build))
            return &link->refused[i];
    return NULL;
}

bool build_was_refused(const Errand *errand) {
    return follows_build(errand) && find_refusal(errand->link, errand->rpc.build);
}

void build_settle(Errand *errand, const Strings *notes) {
    Link *link = errand->link;
    const char *build = errand->rpc.build;
    if (!build || !is_build(errand) || errand->settled)
        return;
    errand->settled = true;
    /* A client reports a refusal only once its other calls have ended, and the engine makes them
     * wait seconds for a build that it has not heard of. */
    bool refused = !errand->engine;
    if (refused && !find_refusal(link, build))
        link->refused[link->refusals++ % REFUSALS_KEPT] = text_hash(build);
    for (Errand *follower; (follower = find_unsettled(link, build, follows_build));) {
        Arena *arena = follower->exchange.arena;
        for (size_t i = 0; notes && i < notes->count; i++)
            strings_add(arena, &follower->notes, arena_copy(arena, notes->items[i]));
        follower->settled = true;
        if (refused && follower->engine)
            stream_cancel(follower->engine);
        else
            stream_wake(follower->client);
    }
}

bool build_serve_progress(Errand *errand) {
    const char *build = errand->rpc.build;
    bool relayed = errand_forward(errand) && errand_pass_reply(errand);
    while (relayed && !errand->client->closed && find_unsettled(errand->link, build, is_build))
        stream_wait(errand->client);
    if (build_was_refused(errand))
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

static bool set_tags(Errand *errand, Bytes reply, Bytes *frame, Strings *notes) {
    Exchange *exchange = &errand->exchange;
    const Rpc *rpc = &errand->rpc;
    for (size_t i = 0; i < rpc->tags_by_engine.count; i++)
        images_record_tag(exchange->gateway, exchange->engine, rpc->tags_by_engine.items[i]);
    const char *image = replies_name_image(exchange->arena, reply, &rpc->tags, frame);
    if (!frame->length)
        return judge_fail(&exchange->judge, 502, "the engine's reply to a build is unreadable");
    errand_renew_policy(errand);
    if (rpc->stores_image &&
        !images_adopt(exchange->gateway, exchange->engine, &exchange->judge, image, &rpc->tags))
        return false;
    for (size_t i = 0; i < rpc->tags.count; i++)
        strings_add(exchange->arena, notes,
                    arena_format(exchange->arena, "naming to %s", rpc->tags.items[i]));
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
    errand_audit(errand, (AuditEntry){.event = AUDIT_CHANGE,
                                      .status = built ? 200 : 500,
                                      .detail = text_string(&detail)});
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
    if (bases_are_restricted(errand->exchange.judge.policy) && error &&
        strstr(error, BASES_DENIED)) {
        Judge refusal = {.arena = arena};
        judge_refuse(&refusal, RULE_IMAGE_PULL,
                     "the build needs an image that images.pull does not list; use one that it "
                     "lists, or ask the user to add it");
        errand_audit(errand, (AuditEntry){.event = AUDIT_DENIED,
                                          .rule = RULE_IMAGE_PULL,
                                          .status = 403,
                                          .detail = refusal.verdict.detail});
        strings_add(arena, &notes, judge_message(&refusal));
    }
    build_settle(errand, &notes);
    return errand_pass_ending(errand);
}

bool build_serve(Errand *errand) {
    Exchange *exchange = &errand->exchange;
    const Rpc *rpc = &errand->rpc;
    if (!may_tag(exchange, &rpc->tags) || !may_tag(exchange, &rpc->tags_by_engine))
        return false;
    uint64_t *earlier_refusal = find_refusal(errand->link, rpc->build);
    if (earlier_refusal)
        *earlier_refusal = 0;
    errand_audit(errand, (AuditEntry){.event = AUDIT_FORWARD});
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
    Strings notes = {0};
    bool named = set_tags(errand, reply, &frame, &notes);
    audit_build(errand, named);
    build_settle(errand, &notes);
    return named && errand_succeed(errand, frame);
}
