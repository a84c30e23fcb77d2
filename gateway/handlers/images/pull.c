/* A client's pull. */
#include "gateway/images/pull.h"
#include "gateway/handlers/images/handlers.h"
#include "gateway/handlers/images/query.h"
#include "gateway/handlers/images/registry.h"
#include "policy/images/names.h"

static bool begin_progress(Exchange *exchange) {
    Reply head = {.status = 200};
    pairs_add(exchange->context.arena, &head.headers, "Content-Type", "application/json");
    return exchange_begin(exchange, &head);
}

static bool answer_from_store(Exchange *exchange, const PullPlan *plan) {
    Arena *arena = exchange->context.arena;
    if (!plan->local.id)
        return exchange_answer_json(exchange, 404, plan->local.inspect);
    bool libpod = exchange->request.dialect == DIALECT_LIBPOD;
    Text body = {.arena = arena};
    if (plan->kept)
        text_add_bytes(
            &body, libpod ? progress_say(arena, "stream", arena_format(arena, "%s\n", plan->kept))
                          : progress_say(arena, "status", plan->kept));
    if (libpod)
        text_add_format(&body, "{\"images\":[\"%s\"],\"id\":\"%s\"}\n", plan->local.id,
                        plan->local.id);
    return begin_progress(exchange) && exchange_write(exchange, text_bytes(&body));
}

static PullSpec libpod_spec(const Exchange *exchange) {
    const char *text = images_query(exchange, "reference"), *arch = images_query(exchange, "Arch");
    return (PullSpec){
        .text = text_starts(text, "docker://") ? text_after(text, "docker://") : text,
        .platform = arch ? arena_format(exchange->context.arena, "linux/%s", arch) : NULL,
        .policy = PULL_ALWAYS,
    };
}

static void watch_for_error(Bytes piece, void *data) {
    if (bytes_find(piece, "\"error"))
        *(bool *)data = true;
}

bool images_pull(Exchange *exchange) {
    Context *context = &exchange->context;
    Request *request = &exchange->request;
    PullSpec spec = libpod_spec(exchange);
    if (request->dialect == DIALECT_DOCKER) {
        /* `tag` takes the place of one in `fromImage`. */
        const char *text = images_query(exchange, "fromImage"),
                   *tag = images_query(exchange, "tag");
        ImageName name;
        if (!reference_judge(&context->judge, text, &name))
            return false;
        if (!tag && !name.tag && !name.digest && context->engine->traits.no_tag_means_all)
            return judge_refuse(&context->judge, RULE_IMAGE_PULL,
                                "pulling every tag of %s could move the user's; name one tag",
                                text);
        if (tag && (name.tag || name.digest))
            text = reference_repository(context->arena, &name);
        spec = (PullSpec){.text = names_join(context->arena, text, tag),
                          .platform = images_query(exchange, "platform"),
                          .policy = PULL_ALWAYS};
        exchange->upload = 0;
    }
    PullPlan plan;
    if (!pull_policy_read(&context->judge, images_query(exchange, "policy"), &spec.policy) ||
        !pull_plan(context, &spec, &plan))
        return false;
    if (!plan.needed)
        return answer_from_store(exchange, &plan);

    exchange->outcome = plan.text;
    pull_name_in_query(context, &plan, &request->query);
    Reply reply;
    bool failed = false;
    if (!registry_prepare(exchange, plan.name.registry) || !exchange_send_head(exchange, 0) ||
        !exchange_await_head(exchange, &reply))
        return false;
    bool relayed = exchange_stream(exchange, &reply, watch_for_error, &failed);
    if (relayed && !failed && reply.status == 200)
        pull_record(context, &plan);
    return relayed;
}
