/* Creates containers, pods, volumes and networks. */
#include "backends/pins/pins.h"
#include "common/base/url.h"
#include "gateway/archives/freezer.h"
#include "gateway/binds/binds.h"
#include "gateway/images/images.h"
#include "gateway/objects/egress.h"
#include "gateway/objects/handlers.h"
#include "gateway/objects/objects.h"
#include "policy/fields/body.h"
#include "policy/images/platform.h"

#include <inttypes.h>

bool answer_with_warnings(Exchange *exchange, Reply *reply) {
    Arena *arena = exchange->arena;
    const Strings *warnings = &exchange->judge.verdict.warnings;
    Json *body =
        warnings->count && reply->status < 300 ? json_parse_reply(arena, reply->body) : NULL;
    if (json_get(body, "Warnings")) {
        Json *list = json_ensure(arena, body, "Warnings", JSON_ARRAY);
        for (size_t i = 0; i < warnings->count; i++)
            json_push(list, json_new_string(arena, arena_format(arena, "container-gateway: %s",
                                                                warnings->items[i])));
        reply->body = bytes_of(json_encode(arena, body));
    }
    return exchange_answer(exchange, reply);
}

static Standing holder_of(Exchange *exchange, const char *name) {
    Object holder;
    if (!name)
        return STANDING_MISSING;
    Standing standing = ownership_look_up(exchange, exchange->request.route->object, name, &holder);
    bool by_id = standing > STANDING_MISSING &&
                 !text_equals(object_name(holder.inspect), name + (*name == '/'));
    return by_id ? STANDING_MISSING : standing;
}

bool answer_name_failure(Exchange *exchange, const char *name, const Reply *reply) {
    if ((reply->status == 409 || reply->status == 500) &&
        holder_of(exchange, name) == STANDING_FOREIGN)
        return ownership_name_taken(exchange, exchange->request.route->object, name);
    return exchange_answer(exchange, reply);
}

/* Before the create: the engines report an existing volume as made, and old ones repeat a
 * network's name. */
static bool create_resource(Exchange *exchange) {
    ObjectKind kind = exchange->request.route->object;
    const char *name = exchange->findings.name;
    Known *known = &exchange->gateway->objects->known;
    Standing holder = holder_of(exchange, name);
    if (holder == STANDING_UNKNOWN || holder == STANDING_FOREIGN)
        return ownership_name_taken(exchange, kind, name);
    Reply reply;
    if (!references_resolve(exchange) || !exchange_call(exchange, &reply))
        return false;
    const Json *made = reply.status < 300 ? json_parse_reply(exchange->arena, reply.body) : NULL;
    if (object_labels(made) && object_standing(exchange, kind, made) == STANDING_FOREIGN)
        return ownership_name_taken(exchange, kind, object_name(made));
    if (made)
        known_add(known, kind, object_id(kind, made));
    exchange->outcome = name ? name : object_id(kind, made);
    return exchange_answer(exchange, &reply);
}

/* Each variant of an image has labels, ports and volumes of its own. */
static bool choose_variant(Exchange *exchange, const char *asked, Json **image) {
    Arena *arena = exchange->arena;
    const Json *platform = platform_parse(arena, asked);
    if (!platform)
        return judge_fail(&exchange->judge, 400,
                          "\"%s\" is not a platform; write it like linux/arm64", asked);
    pairs_set(arena, &exchange->request.query, "platform", platform_spell(arena, platform));
    if (!images_find_variant(exchange, exchange->findings.image, platform, image))
        return false;
    if (*image)
        return true;
    if (exchange->engine->traits.api_version < VERSION(1, 49, 0))
        return judge_refuse(
            &exchange->judge, RULE_IMAGE_REFERENCE,
            "before 28.1, Docker does not show an image's variant for %s; leave out "
            "--platform, or ask the user to upgrade Docker",
            asked);
    exchange->judge.verdict.cause = "";
    return judge_fail(&exchange->judge, 404, "No such image: %s for %s", exchange->findings.image,
                      asked);
}

static bool judge_image(Exchange *exchange) {
    Text path = {.arena = exchange->arena};
    /* Only libpod's reply shows the annotations, which old Podman copies to the container. */
    text_add(&path,
             exchange->engine->traits.kind == ENGINE_PODMAN ? "/libpod/images/" : "/images/");
    url_encode(&path, exchange->findings.image, "/:@");
    text_add(&path, "/json");
    Json *image = NULL;
    int status = exchange_ask(exchange, "GET", text_string(&path), NULL, &image);
    if (status == 404) {
        /* Clients pull when they see these words. */
        exchange->judge.verdict.cause = json_text_or(json_get(image, "cause"), "");
        return judge_fail(&exchange->judge, 404, "No such image: %s%s", exchange->findings.image,
                          json_get(image, "cause") ? ": image not known" : "");
    }
    if (status != 200 || !json_is(image, JSON_OBJECT))
        return exchange_complain(exchange, status, image);
    const char *platform = pairs_get(&exchange->request.query, "platform");
    if (platform && exchange->engine->traits.containerd_store &&
        !choose_variant(exchange, platform, &image))
        return false;
    return body_judge_image(&exchange->judge, &exchange->request, image, &exchange->findings);
}

static bool is_within_limit(Exchange *exchange) {
    int64_t limit = exchange->judge.policy->limits.containers;
    Json *containers = NULL;
    if (!objects_list_own_containers(exchange, "&all=1", &containers))
        return false;
    return (int64_t)json_count(containers) < limit ||
           judge_refuse(&exchange->judge, RULE_RESOURCE_LIMIT,
                        "the project already has the %" PRId64 " containers that limits.containers "
                        "allows; remove some, stopped ones too",
                        limit);
}

static bool add_proxy(Exchange *exchange) {
    Pairs variables = {0};
    if (!egress_variables(exchange, &variables))
        return false;
    for (size_t i = 0; i < variables.count; i++)
        body_default_env(exchange->arena, &exchange->request, variables.items[i].key,
                         variables.items[i].value);
    return true;
}

/* Rather no container than volumes that the project could neither see nor remove. */
static bool adopt_volumes(Exchange *exchange, const char *id) {
    if (anonymous_adopt(exchange, id))
        return true;
    pins_remove_container(exchange->engine, id);
    binds_removed(exchange);
    return false;
}

static bool create_runnable(Exchange *exchange) {
    ObjectKind kind = exchange->request.route->object;
    bool is_container = kind == OBJECT_CONTAINER;
    Objects *objects = exchange->gateway->objects;
    const char *name = pairs_get(&exchange->request.query, "name");
    if (name && !body_judge_name(&exchange->judge, kind, name))
        return false;
    if (!name)
        name = exchange->findings.name;
    if (!binds_judge(exchange) || (is_container && !judge_image(exchange)))
        return false;
    SCOPED(task_unlock)
    TaskLock *counted =
        exchange->judge.policy->limits.containers ? task_lock(&objects->count_lock) : NULL;
    Reply reply;
    if ((counted && !is_within_limit(exchange)) || (is_container && !egress_admits(exchange)) ||
        !references_resolve(exchange) || (is_container && !add_proxy(exchange)) ||
        !freezer_admit_create(exchange) || !binds_create(exchange, &reply))
        return false;
    if (reply.status >= 300)
        return answer_name_failure(exchange, name, &reply);
    const char *id = object_id(kind, json_parse_reply(exchange->arena, reply.body));
    known_add(&objects->known, kind, id);
    freezer_note_created(exchange, id);
    if (is_container && exchange->findings.anonymous_volumes && !adopt_volumes(exchange, id))
        return false;
    const char *image = exchange->findings.image;
    exchange->outcome = arena_format(exchange->arena, "%.12s%s%s%s%s", id, name ? " " : "",
                                     name ? name : "", image ? " from " : "", image ? image : "");
    return answer_with_warnings(exchange, &reply);
}

bool handle_create(Exchange *exchange) {
    ObjectKind kind = exchange->request.route->object;
    return kind == OBJECT_CONTAINER || kind == OBJECT_POD ? create_runnable(exchange)
                                                          : create_resource(exchange);
}
