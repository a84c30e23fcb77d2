/* The part of judging a create that needs facts from the engine and the host. It makes nothing. */
#include "common/base/url.h"
#include "gateway/handlers/objects/handlers.h"
#include "gateway/images/store.h"
#include "gateway/mounts/mounts.h"
#include "gateway/network/egress.h"
#include "gateway/ownership/ownership.h"
#include "gateway/ownership/state.h"
#include "policy/fields/body.h"
#include "policy/images/platform.h"

#include <inttypes.h>

/* Each variant of an image has labels, ports and volumes of its own. */
static bool choose_variant(Exchange *exchange, const char *asked, Json **image) {
    Context *context = &exchange->context;
    Arena *arena = context->arena;
    const Json *platform = platform_parse(arena, asked);
    if (!platform)
        return judge_fail(&context->judge, 400,
                          "\"%s\" is not a platform; write it like linux/arm64", asked);
    pairs_set(arena, &exchange->request.query, "platform", platform_spell(arena, platform));
    if (!store_find_variant(context, exchange->findings.image, platform, image))
        return false;
    if (*image)
        return true;
    if (!context->engine->traits.inspects_variants)
        return judge_refuse(
            &context->judge, RULE_IMAGE_REFERENCE,
            "before 28.1, Docker does not show an image's variant for %s; leave out "
            "--platform, or ask the user to upgrade Docker",
            asked);
    context->judge.verdict.cause = "";
    return judge_fail(&context->judge, 404, "No such image: %s for %s", exchange->findings.image,
                      asked);
}

static bool judge_image(Exchange *exchange) {
    Context *context = &exchange->context;
    Text path = {.arena = context->arena};
    /* Only libpod's reply shows the annotations, which old Podman copies to the container. */
    text_add(&path, native_path(context, "/images/"));
    url_encode(&path, exchange->findings.image, "/:@");
    text_add(&path, "/json");
    Json *image = NULL;
    int status = context_ask(context, "GET", text_string(&path), NULL, &image);
    if (status == 404) {
        /* Clients pull when they see these words. */
        context->judge.verdict.cause = json_text_or(json_get(image, "cause"), "");
        return judge_fail(&context->judge, 404, "No such image: %s%s", exchange->findings.image,
                          json_get(image, "cause") ? ": image not known" : "");
    }
    if (status != 200 || !json_is(image, JSON_OBJECT))
        return context_complain(context, status, image);
    const char *platform = pairs_get(&exchange->request.query, "platform");
    if (platform && context->engine->traits.containerd_store &&
        !choose_variant(exchange, platform, &image))
        return false;
    return body_judge_image(&context->judge, &exchange->request, image, &exchange->findings);
}

static bool is_within_limit(Context *context) {
    int64_t limit = context->judge.policy->limits.containers;
    Json *containers = NULL;
    if (!ownership_list_containers(context, true, &containers))
        return false;
    return (int64_t)json_count(containers) < limit ||
           judge_refuse(&context->judge, RULE_RESOURCE_LIMIT,
                        "the project already has the %" PRId64 " containers that limits.containers "
                        "allows; remove some, stopped ones too",
                        limit);
}

/* The engines report an existing volume as made, and old ones repeat a network's name. */
static bool name_is_free(Context *context, ObjectKind kind, const char *name) {
    Ownership holder = ownership_of_name(context, kind, name);
    return (holder != OWNERSHIP_UNKNOWN && holder != OWNERSHIP_FOREIGN) ||
           ownership_name_taken(context, kind, name);
}

bool judge_create(Exchange *exchange) {
    Context *context = &exchange->context;
    ObjectKind kind = exchange->request.route->object;
    if (kind != OBJECT_CONTAINER && kind != OBJECT_POD)
        return name_is_free(context, kind, exchange->findings.name);
    if (!body_judge_name(&context->judge, kind, pairs_get(&exchange->request.query, "name")) ||
        !mounts_judge(context, &exchange->findings) ||
        (kind == OBJECT_CONTAINER && !judge_image(exchange)))
        return false;
    if (context->judge.policy->limits.containers) {
        exchange->count_lock = task_lock(&context->gateway->objects->count_lock);
        if (!is_within_limit(context))
            return false;
    }
    return kind == OBJECT_POD || egress_admits(context);
}
