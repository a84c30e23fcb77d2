/* A pull moves a tag, so it leaves alone those that are not the project's. */
#include "gateway/images/pull.h"

#include "common/base/url.h"
#include "gateway/images/handlers.h"
#include "gateway/images/registry.h"
#include "policy/images/names.h"
#include "policy/images/platform.h"

typedef struct {
    LocalImage local;
    bool needed;
    const char *kept; /* why a newer image was not looked for, or NULL */
    ImageName name;
    const char *text; /* what to pull */
    Strings unprotected;
} PullPlan;

/* Sets *@stored to whether the local image is there for the platform that is wanted. */
static bool find_platform(const Store *store, const PullWish *wish, const LocalImage *local,
                          bool *stored) {
    *stored = local->id;
    if (!local->id || !wish->platform)
        return true;
    const Json *platform = platform_parse(store->arena, wish->platform);
    Json *variant = NULL;
    if (!platform)
        return judge_fail(store->judge, 400, "\"%s\" is not a platform; write it like linux/arm64",
                          wish->platform);
    bool answered = store_find_variant(store, local->id, platform, &variant);
    *stored = variant;
    return answered;
}

static bool plan_pull(const Store *store, const PullWish *wish, PullPlan *plan) {
    *plan = (PullPlan){0};
    if (!reference_judge_lookup(store->judge, wish->text) ||
        !store_find(store, wish->text, &plan->local))
        return false;
    const LocalImage *local = &plan->local;
    const char *tag = names_matching_tag(store->judge, &local->tags, wish->text);
    bool usable = false;
    if (!find_platform(store, wish, local, &usable))
        return false;
    if (wish->policy == PULL_NEVER || (usable && wish->policy == PULL_MISSING) ||
        (local->id && !tag && reference_may_be_id(wish->text)))
        return true;
    if (!reference_judge(store->judge, tag ? tag : wish->text, &plan->name))
        return false;
    if (plan->name.digest)
        plan->name.tag = NULL;
    const char *full = reference_full(store->arena, &plan->name);
    if (local->id && !plan->name.digest && !store_owns_tag(store, full, local)) {
        plan->kept = arena_format(store->arena,
                                  "container-gateway: kept the local %s, which this project did "
                                  "not make; to update it, ask the user to pull it or to add it to "
                                  "`images.writable`",
                                  full);
        judge_warn(store->judge, "did not pull %s over the user's image", full);
        return usable || names_refuse_foreign(store->judge, "pull another platform over", full);
    }
    plan->needed = true;
    plan->text = !plan->name.qualified && registry_may_search(store) ? wish->text : full;
    return names_may_pull(store->judge, &plan->name) &&
           (local->id || store_not_a_list(store, "pull over", plan->text)) &&
           store_list_unprotected(store, &plan->unprotected);
}

/* The keys that name what to pull, in the store's dialect. */
static void name_in_query(const Store *store, const PullPlan *plan, Pairs *query) {
    if (store->dialect == DIALECT_LIBPOD) {
        pairs_set(store->arena, query, "reference", plan->text);
        return;
    }
    const ImageName *name = &plan->name;
    pairs_set(store->arena, query, "fromImage", reference_repository(store->arena, name));
    pairs_set(store->arena, query, "tag",
              name->digest ? name->digest
              : name->tag  ? name->tag
                           : "latest");
}

/* A name with a digest that was there before stays whose it was, and so does its image. */
static void record(const Store *store, const PullPlan *plan) {
    if (!plan->local.id || !plan->name.digest)
        store_record(store, plan->text, &plan->unprotected);
    else if (store->engine->traits.containerd_store && !strings_have(&plan->local.tags, plan->text))
        store_record(store, plan->text, &(Strings){(const char *[]){plan->local.id}, 1});
}

static bool answer_from_store(Exchange *exchange, const PullPlan *plan) {
    Arena *arena = exchange->arena;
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
    return images_begin_progress(exchange) && exchange_write(exchange, text_bytes(&body));
}

static PullWish libpod_wish(const Exchange *exchange) {
    const char *text = images_query(exchange, "reference"), *arch = images_query(exchange, "Arch");
    return (PullWish){
        .text = text_starts(text, "docker://") ? text_after(text, "docker://") : text,
        .platform = arch ? arena_format(exchange->arena, "linux/%s", arch) : NULL,
        .policy = PULL_ALWAYS,
    };
}

static void watch_for_error(Bytes piece, void *data) {
    if (bytes_find(piece, "\"error"))
        *(bool *)data = true;
}

bool images_pull(Exchange *exchange) {
    Store store = store_of(exchange);
    Request *request = &exchange->request;
    PullWish wish = libpod_wish(exchange);
    if (request->dialect == DIALECT_DOCKER) {
        /* `tag` takes the place of one in `fromImage`. */
        const char *text = images_query(exchange, "fromImage"),
                   *tag = images_query(exchange, "tag");
        ImageName name;
        if (!reference_judge(store.judge, text, &name))
            return false;
        if (!tag && !name.tag && !name.digest && !store.podman)
            return judge_refuse(store.judge, RULE_IMAGE_PULL,
                                "pulling every tag of %s could move the user's; name one tag",
                                text);
        if (tag && (name.tag || name.digest))
            text = reference_repository(store.arena, &name);
        wish = (PullWish){.text = names_join(store.arena, text, tag),
                          .platform = images_query(exchange, "platform"),
                          .policy = PULL_ALWAYS};
        exchange->upload = 0;
    }
    PullPlan plan;
    if (!pull_policy_read(store.judge, images_query(exchange, "policy"), &wish.policy) ||
        !plan_pull(&store, &wish, &plan))
        return false;
    if (!plan.needed)
        return answer_from_store(exchange, &plan);

    exchange->outcome = plan.text;
    name_in_query(&store, &plan, &request->query);
    Reply reply;
    bool failed = false;
    if (!registry_prepare(exchange, plan.name.registry) || !exchange_send_head(exchange, 0) ||
        !exchange_await_head(exchange, &reply))
        return false;
    bool relayed = exchange_stream(exchange, &reply, watch_for_error, &failed);
    if (relayed && !failed && reply.status == 200)
        record(&store, &plan);
    return relayed;
}

static const char *own_pull_target(const Store *store, const PullWish *wish, const PullPlan *plan) {
    static const char *const platform_keys[] = {"OS", "Arch", "Variant"};
    Arena *arena = store->arena;
    bool libpod = store->dialect == DIALECT_LIBPOD;
    Pairs query = {0};
    name_in_query(store, plan, &query);
    if (libpod) {
        Strings parts = strings_split(arena, wish->platform ? wish->platform : "", '/');
        for (size_t i = 0; i < parts.count && i < COUNT(platform_keys); i++)
            pairs_add(arena, &query, platform_keys[i], parts.items[i]);
        pairs_add(arena, &query, "quiet", "true");
        if (wish->unverified_tls)
            pairs_add(arena, &query, "tlsVerify", "false");
    } else if (wish->platform) {
        pairs_add(arena, &query, "platform", wish->platform);
    }
    Text target = {.arena = arena};
    text_add(&target, libpod ? "/libpod/images/pull" : "/images/create");
    url_add_query(&target, &query);
    return engine_target(store->engine, arena, text_string(&target));
}

static bool pull_now(Exchange *exchange, const PullWish *wish, const PullPlan *plan) {
    Store store = store_of(exchange);
    Pairs headers = {0};
    if ((wish->unverified_tls && !names_may_skip_tls(store.judge, plan->name.registry)) ||
        !registry_headers(&store, &exchange->request.headers, plan->name.registry, &headers))
        return false;
    EngineRequest request = {.method = "POST",
                             .target = own_pull_target(&store, wish, plan),
                             .headers = &headers,
                             .patient = true};
    Reply reply;
    int error = engine_call(store.engine, store.arena, &request, &reply);
    if (error < 0)
        return exchange_engine_failed(exchange, error);
    const char *id = NULL, *problem = NULL;
    progress_outcome(store.arena, reply.body, &id, &problem);
    if (reply.status != 200 && !problem)
        problem =
            engine_complaint(store.arena, reply.status, json_parse_reply(store.arena, reply.body));
    if (problem)
        return judge_fail(store.judge, 500, "cannot pull %s: %s", wish->text, problem);
    record(&store, plan);
    return true;
}

bool pull_obtain(Exchange *exchange, const PullWish *wish, LocalImage *image) {
    Store store = store_of(exchange);
    PullPlan plan;
    if (!plan_pull(&store, wish, &plan))
        return false;
    *image = plan.local;
    /* What was built here has no registry to be fetched from. */
    bool built_here = image->id && text_equals(plan.name.registry, PODMAN_LOCAL);
    if (plan.needed && !built_here &&
        !(pull_now(exchange, wish, &plan) && store_find(&store, plan.text, image)))
        return false;
    return image->id || judge_fail(store.judge, 404, "%s: image not known", wish->text);
}
