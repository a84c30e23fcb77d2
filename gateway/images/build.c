/* POST /build: Docker's classic builder, Podman, and BuildKit for clients without buildx. */
#include "gateway/archives/spool.h"
#include "gateway/buildkit/buildkit.h"
#include "gateway/images/build_output.h"
#include "gateway/images/handlers.h"
#include "gateway/images/onbuild.h"
#include "gateway/images/pull.h"
#include "gateway/images/registry.h"
#include "gateway/objects/egress.h"
#include "gateway/objects/ownership.h"
#include "policy/builds/containerfile.h"
#include "policy/builds/run_mount.h"
#include "policy/images/platform.h"
#include "policy/images/reference.h"

#include <sodium.h>

enum {
    IMAGES_MAX = 256
};

typedef struct {
    Exchange *exchange;
    Store store;
    BuildQuery query;
    Spool spool;
    Json *found;   /* "PLATFORM REFERENCE": its inspect reply */
    Strings bases; /* their IDs */
} Build;

static bool obtain(Build *build, const char *text, const char *platform, LocalImage *image) {
    const char *key = arena_format(build->store.arena, "%s %s", platform ? platform : "", text);
    Json *known = json_get(build->found, key);
    if (known) {
        *image = store_describe(&build->store, known);
        return true;
    }
    if (json_count(build->found) == IMAGES_MAX)
        return judge_fail(build->store.judge, 413, "a build can use at most %d images", IMAGES_MAX);
    PullWish wish = {.text = text,
                     .platform = platform,
                     .policy = build->query.pull,
                     .unverified_tls = build->query.unverified_tls};
    if (!pull_obtain(build->exchange, &wish, image))
        return false;
    json_set(build->found, key, image->inspect);
    strings_add(build->store.arena, &build->bases, image->id);
    return true;
}

static bool find_image(void *data, const char *text, const char *platform, bool for_stage,
                       BaseImage *base) {
    Build *build = data;
    LocalImage image = {0};
    if (!obtain(build, text, platform, &image))
        return false;
    *base = (BaseImage){.id = image.id, .environment = JSON_AT(image.inspect, "Config", "Env")};
    if (!for_stage || !build->store.podman)
        return true;
    base->onbuild = onbuild_of(build->exchange, image.id);
    return base->onbuild;
}

static bool require_plain(void *data, const char *path) {
    return spool_require_plain(&((Build *)data)->spool, path);
}

static Strings containerfile_names(const Build *build) {
    Strings names = {0};
    Arena *arena = build->store.arena;
    if (build->query.containerfile)
        strings_add(arena, &names, build->query.containerfile);
    else if (build->store.dialect == DIALECT_LIBPOD)
        strings_add(arena, &names, "Containerfile");
    if (!build->query.containerfile)
        strings_add(arena, &names, "Dockerfile");
    if (!build->store.podman && names.count && text_equals(names.items[0], "Dockerfile"))
        strings_add(arena, &names, "dockerfile");
    return names;
}

/* The files that Podman itself opens in the context, on the host. */
static bool podman_reads_no_link(Build *build) {
    for (size_t i = 0; i < build->query.secret_files.count; i++)
        if (!spool_require_plain(&build->spool, build->query.secret_files.items[i]))
            return false;
    return run_mount_is_confined(build->store.judge->engine) ||
           (spool_require_plain(&build->spool, ".containerignore") &&
            spool_require_plain(&build->spool, ".dockerignore"));
}

/* Under a name that no entry of the client's can have. */
static bool hand_to_podman(Build *build, const char *containerfile) {
    Request *request = &build->exchange->request;
    unsigned char random[16];
    char digits[2 * sizeof random + 1];
    int error = uv_random(NULL, NULL, random, sizeof random, 0, NULL);
    if (error)
        return exchange_engine_failed(build->exchange, error);
    const char *name = arena_format(build->store.arena, "Containerfile-%s",
                                    sodium_bin2hex(digits, sizeof digits, random, sizeof random));
    build_query_use_containerfile(build->store.arena, request, &build->query, name);
    return spool_append(&build->spool, name, containerfile) &&
           registry_headers(&build->store, &request->headers, DOCKER_HUB, &request->headers);
}

static bool judge_and_forward(Build *build, Reply *reply) {
    Strings names = containerfile_names(build);
    if (!spool_fill(&build->spool, build->exchange, RULE_CONTAINERFILE, TAR_MODE_CONTEXT, &names))
        return false;
    const char *text =
        build->spool.contents[0] ? build->spool.contents[0] : build->spool.contents[1];
    if (!text)
        return judge_fail(build->store.judge, 400, "the build context has no file %s",
                          strings_join(build->store.arena, &names, " or "));
    if (build->store.podman && !podman_reads_no_link(build))
        return false;
    BuildFacts facts = {find_image, require_plain, build, "linux/" NATIVE_ARCHITECTURE};
    text = containerfile_judge(build->store.judge, text, &build->query, &facts);
    return text && (!build->store.podman || hand_to_podman(build, text)) &&
           spool_forward(&build->spool, reply);
}

static bool judge_ownership(Build *build) {
    Exchange *exchange = build->exchange;
    const BuildQuery *query = &build->query;
    if (query->session && !buildkit_owns_session(exchange->gateway, query->session))
        return judge_refuse(&exchange->judge, RULE_BUILD_OWNER,
                            "the session %s is not one of this project's; start the build again",
                            query->session);
    Object network;
    if (query->network) {
        if (!ownership_resolve(exchange, OBJECT_NETWORK, query->network, &network))
            return false;
        pairs_set(exchange->arena, &exchange->request.query, "networkmode", network.id);
    }
    for (size_t i = 0; i < query->tags.count; i++)
        if (!store_foresee_tag(&build->store, query->tags.items[i]))
            return false;
    return true;
}

static void build_deinit(Build *build) {
    spool_close(&build->spool);
}

bool images_build(Exchange *exchange) {
    SCOPED(build_deinit)
    Build build = {.exchange = exchange,
                   .store = store_of(exchange),
                   .found = json_new(exchange->arena, JSON_OBJECT)};
    Pairs variables = {0};
    Reply reply = {0};
    if (!egress_variables(exchange, &variables) ||
        !build_query_judge(&exchange->judge, &exchange->request, &variables, &build.query) ||
        !judge_ownership(&build) ||
        !(build.query.buildkit ? exchange_open(exchange, &reply)
                               : judge_and_forward(&build, &reply)))
        return false;
    return reply.status == 200 ? build_output_relay(exchange, &reply, &build.query, &build.bases)
                               : exchange_hand_over(exchange, &reply);
}

bool images_build_cancel(Exchange *exchange) {
    const char *id = images_query(exchange, "id");
    if (!id)
        return judge_fail(&exchange->judge, 400, "name the build to cancel in `id`");
    pairs_set(exchange->arena, &exchange->request.query, "id",
              build_query_scoped_id(&exchange->judge, id));
    return exchange_relay(exchange);
}

/* No part of the build cache is the project's alone, so there is never any to prune. */
bool images_build_prune(Exchange *exchange) {
    Json *report = json_new(exchange->arena, JSON_OBJECT);
    json_set(report, "CachesDeleted", json_new(exchange->arena, JSON_ARRAY));
    json_set(report, "SpaceReclaimed", json_new_integer(exchange->arena, 0));
    return exchange_answer_json(exchange, 200, report);
}
