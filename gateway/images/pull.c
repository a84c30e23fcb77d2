#include "gateway/images/pull.h"

#include "backends/engine/call.h"
#include "common/base/url.h"
#include "gateway/images/registry.h"
#include "policy/images/names.h"
#include "policy/images/platform.h"

/* Sets *@stored to whether the local image is there for the platform that is wanted. */
static bool find_platform(Context *context, const PullSpec *spec, const LocalImage *local,
                          bool *stored) {
    *stored = local->id;
    if (!local->id || !spec->platform)
        return true;
    const Json *platform = platform_parse(context->arena, spec->platform);
    Json *variant = NULL;
    if (!platform)
        return judge_fail(&context->judge, 400,
                          "\"%s\" is not a platform; write it like linux/arm64", spec->platform);
    bool answered = store_find_variant(context, local->id, platform, &variant);
    *stored = variant;
    return answered;
}

bool pull_plan(Context *context, const PullSpec *spec, PullPlan *plan) {
    *plan = (PullPlan){0};
    if (!reference_judge_lookup(&context->judge, spec->text) ||
        !store_find(context, spec->text, &plan->local))
        return false;
    const LocalImage *local = &plan->local;
    const char *tag = names_matching_tag(&context->judge, &local->tags, spec->text);
    bool usable = false;
    if (!find_platform(context, spec, local, &usable))
        return false;
    if (spec->policy == PULL_NEVER || (usable && spec->policy == PULL_MISSING) ||
        (local->id && !tag && reference_may_be_id(spec->text)))
        return true;
    if (!reference_judge(&context->judge, tag ? tag : spec->text, &plan->name))
        return false;
    if (plan->name.digest)
        plan->name.tag = NULL;
    const char *full = reference_full(context->arena, &plan->name);
    if (local->id && !plan->name.digest && !store_owns_tag(context, full, local)) {
        plan->kept = arena_format(context->arena,
                                  "container-gateway: kept the local %s, which this project did "
                                  "not make; to update it, ask the user to pull it or to add it to "
                                  "`images.writable`",
                                  full);
        judge_warn(&context->judge, "did not pull %s over the user's image", full);
        return usable || names_refuse_foreign(&context->judge, "pull another platform over", full);
    }
    plan->needed = true;
    plan->text = !plan->name.qualified && registry_may_search(context) ? spec->text : full;
    return names_may_pull(&context->judge, &plan->name) &&
           (local->id || store_not_a_list(context, "pull over", plan->text)) &&
           store_list_unprotected(context, &plan->unprotected);
}

void pull_name_in_query(Context *context, const PullPlan *plan, Pairs *query) {
    if (context->dialect == DIALECT_LIBPOD) {
        pairs_set(context->arena, query, "reference", plan->text);
        return;
    }
    const ImageName *name = &plan->name;
    pairs_set(context->arena, query, "fromImage", reference_repository(context->arena, name));
    pairs_set(context->arena, query, "tag",
              name->digest ? name->digest
              : name->tag  ? name->tag
                           : "latest");
}

/* A name with a digest that existed before the pull keeps its owner, and so does its image. */
void pull_record(Context *context, const PullPlan *plan) {
    if (!plan->local.id || !plan->name.digest)
        store_record(context, plan->text, &plan->unprotected);
    else if (context->engine->traits.containerd_store &&
             !strings_have(&plan->local.tags, plan->text))
        store_record(context, plan->text, &(Strings){(const char *[]){plan->local.id}, 1});
}

static const char *own_pull_target(Context *context, const PullSpec *spec, const PullPlan *plan) {
    static const char *const platform_keys[] = {"OS", "Arch", "Variant"};
    Arena *arena = context->arena;
    bool libpod = context->dialect == DIALECT_LIBPOD;
    Pairs query = {0};
    pull_name_in_query(context, plan, &query);
    if (libpod) {
        Strings parts = strings_split(arena, spec->platform ? spec->platform : "", '/');
        for (size_t i = 0; i < parts.count && i < COUNT(platform_keys); i++)
            pairs_add(arena, &query, platform_keys[i], parts.items[i]);
        pairs_add(arena, &query, "quiet", "true");
        if (spec->unverified_tls)
            pairs_add(arena, &query, "tlsVerify", "false");
    } else if (spec->platform) {
        pairs_add(arena, &query, "platform", spec->platform);
    }
    Text target = {.arena = arena};
    text_add(&target, libpod ? "/libpod/images/pull" : "/images/create");
    url_add_query(&target, &query);
    return engine_target(context->engine, arena, text_string(&target));
}

static bool pull_now(Context *context, const Pairs *credentials, const PullSpec *spec,
                     const PullPlan *plan) {
    Pairs headers = {0};
    if ((spec->unverified_tls && !names_may_skip_tls(&context->judge, plan->name.registry)) ||
        !registry_headers(context, credentials, plan->name.registry, &headers))
        return false;
    EngineRequest request = {.method = "POST",
                             .target = own_pull_target(context, spec, plan),
                             .headers = &headers,
                             .patient = true};
    Reply reply;
    int error = engine_call(context->engine, context->arena, &request, &reply);
    if (error < 0)
        return context_engine_failed(context, error);
    const char *id = NULL, *problem = NULL;
    progress_outcome(context->arena, reply.body, &id, &problem);
    if (reply.status != 200 && !problem)
        problem = engine_complaint(context->arena, reply.status,
                                   json_parse_reply(context->arena, reply.body));
    if (problem)
        return judge_fail(&context->judge, 500, "cannot pull %s: %s", spec->text, problem);
    pull_record(context, plan);
    return true;
}

bool pull_obtain(Context *context, const PullSpec *spec, const Pairs *credentials,
                 LocalImage *image) {
    PullPlan plan;
    if (!pull_plan(context, spec, &plan))
        return false;
    *image = plan.local;
    /* An image that was built here has no registry to be fetched from. */
    bool built_here = image->id && text_equals(plan.name.registry, PODMAN_LOCAL);
    if (plan.needed && !built_here &&
        !(pull_now(context, credentials, spec, &plan) && store_find(context, plan.text, image)))
        return false;
    return image->id || judge_fail(&context->judge, 404, "%s: image not known", spec->text);
}
