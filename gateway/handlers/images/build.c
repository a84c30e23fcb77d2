/* POST /build: Docker's classic builder, Podman, and BuildKit for clients without buildx. */
#include "backends/engine/backend.h"
#include "gateway/builds/builds.h"
#include "gateway/handlers/images/build_output.h"
#include "gateway/handlers/images/handlers.h"
#include "gateway/handlers/images/query.h"
#include "gateway/handlers/steps/resolve.h"
#include "gateway/handlers/steps/upload.h"
#include "gateway/images/onbuild.h"
#include "gateway/images/pull.h"
#include "gateway/images/registry.h"
#include "gateway/images/tags.h"
#include "gateway/network/egress.h"
#include "policy/buildkit/names.h"
#include "policy/builds/containerfile.h"
#include "policy/builds/run_mount.h"
#include "policy/images/platform.h"

#include <sodium.h>

enum {
    IMAGES_MAX = 256
};

typedef struct {
    Exchange *exchange;
    Context *context;
    BuildQuery query;
    Spool spool;
    Json *found;   /* "PLATFORM REFERENCE": its inspect reply */
    Strings bases; /* their IDs */
} Build;

static bool obtain(Build *build, const char *text, const char *platform, LocalImage *image) {
    const char *key = arena_format(build->context->arena, "%s %s", platform ? platform : "", text);
    Json *known = json_get(build->found, key);
    if (known) {
        *image = store_describe(build->context, known);
        return true;
    }
    if (json_count(build->found) == IMAGES_MAX)
        return judge_fail(&build->context->judge, 413, "a build can use at most %d images",
                          IMAGES_MAX);
    PullSpec spec = {.text = text,
                     .platform = platform,
                     .policy = build->query.pull,
                     .unverified_tls = build->query.unverified_tls};
    if (!pull_obtain(build->context, &spec, &build->exchange->request.headers, image))
        return false;
    json_set(build->found, key, image->inspect);
    strings_add(build->context->arena, &build->bases, image->id);
    return true;
}

static bool find_image(void *data, const char *text, const char *platform, bool for_stage,
                       BaseImage *base) {
    Build *build = data;
    LocalImage image = {0};
    if (!obtain(build, text, platform, &image))
        return false;
    *base = (BaseImage){.id = image.id, .environment = JSON_AT(image.inspect, "Config", "Env")};
    if (!for_stage || !build->context->engine->backend->export_path)
        return true;
    base->onbuild = onbuild_of(build->context, image.id);
    return base->onbuild;
}

static bool require_plain(void *data, const char *path) {
    return spool_require_plain(&((Build *)data)->spool, path);
}

static Strings containerfile_names(const Build *build) {
    Strings names = {0};
    Arena *arena = build->context->arena;
    if (build->query.containerfile)
        strings_add(arena, &names, build->query.containerfile);
    else if (build->context->dialect == DIALECT_LIBPOD)
        strings_add(arena, &names, "Containerfile");
    if (!build->query.containerfile)
        strings_add(arena, &names, "Dockerfile");
    if (!build->context->engine->traits.buildah && names.count &&
        text_equals(names.items[0], "Dockerfile"))
        strings_add(arena, &names, "dockerfile");
    return names;
}

/* Podman opens some files of the context on the host, so none of them may be a link. */
static bool host_reads_no_link(Build *build) {
    for (size_t i = 0; i < build->query.secret_files.count; i++)
        if (!spool_require_plain(&build->spool, build->query.secret_files.items[i]))
            return false;
    return run_mount_is_confined(build->context->judge.engine) ||
           (spool_require_plain(&build->spool, ".containerignore") &&
            spool_require_plain(&build->spool, ".dockerignore"));
}

/* The new Containerfile gets a random name, which no file in the client's context can have. */
static bool replace_containerfile(Build *build, const char *containerfile) {
    Request *request = &build->exchange->request;
    unsigned char random[16];
    char digits[2 * sizeof random + 1];
    int error = uv_random(NULL, NULL, random, sizeof random, 0, NULL);
    if (error)
        return context_engine_failed(build->context, error);
    const char *name = arena_format(build->context->arena, "Containerfile-%s",
                                    sodium_bin2hex(digits, sizeof digits, random, sizeof random));
    build_query_use_containerfile(build->context->arena, request, &build->query, name);
    return spool_append(&build->spool, name, containerfile) &&
           registry_headers(build->context, &request->headers, DOCKER_HUB, &request->headers);
}

static bool judge_and_forward(Build *build, Reply *reply) {
    Strings names = containerfile_names(build);
    if (!spool_fill(&build->spool, build->context, RULE_CONTAINERFILE, TAR_MODE_CONTEXT, &names,
                    upload_source(build->exchange)))
        return false;
    const char *text =
        build->spool.contents[0] ? build->spool.contents[0] : build->spool.contents[1];
    if (!text)
        return judge_fail(&build->context->judge, 400, "the build context has no file %s",
                          strings_join(build->context->arena, &names, " or "));
    if (build->context->engine->traits.buildah && !host_reads_no_link(build))
        return false;
    BuildFacts facts = {find_image, require_plain, build, "linux/" NATIVE_ARCHITECTURE};
    text = containerfile_judge(&build->context->judge, text, &build->query, &facts);
    return text &&
           (!build->context->engine->traits.buildah || replace_containerfile(build, text)) &&
           upload_forward_spool(build->exchange, &build->spool, reply);
}

static bool judge_ownership(Build *build) {
    Exchange *exchange = build->exchange;
    Context *context = &exchange->context;
    const BuildQuery *query = &build->query;
    if (query->session && !builds_owns_session(context->gateway, names_session_id(query->session)))
        return judge_refuse(&context->judge, RULE_BUILD_OWNER,
                            "the session %s is not one of this project's; start the build again",
                            query->session);
    Object network;
    if (query->network) {
        if (!resolve_name(context, OBJECT_NETWORK, query->network, &network))
            return false;
        pairs_set(context->arena, &exchange->request.query, "networkmode", network.id);
    }
    for (size_t i = 0; i < query->tags.count; i++)
        if (!tags_check_early(build->context, query->tags.items[i]))
            return false;
    return true;
}

static void build_deinit(Build *build) {
    spool_close(&build->spool);
}

bool images_build(Exchange *exchange) {
    Context *context = &exchange->context;
    SCOPED(build_deinit)
    Build build = {
        .exchange = exchange, .context = context, .found = json_new(context->arena, JSON_OBJECT)};
    Pairs variables = {0};
    Reply reply = {0};
    if (!egress_for_build(context, &variables) ||
        !build_query_judge(&context->judge, &exchange->request, &variables, &build.query) ||
        !judge_ownership(&build) ||
        !(build.query.buildkit ? exchange_open(exchange, &reply)
                               : judge_and_forward(&build, &reply)))
        return false;
    return reply.status == 200 ? build_output_relay(exchange, &reply, &build.query, &build.bases)
                               : exchange_hand_over(exchange, &reply);
}

bool images_build_cancel(Exchange *exchange) {
    Context *context = &exchange->context;
    const char *id = images_query(exchange, "id");
    if (!id)
        return judge_fail(&context->judge, 400, "name the build to cancel in `id`");
    pairs_set(context->arena, &exchange->request.query, "id",
              build_query_scoped_id(&context->judge, id));
    return exchange_relay(exchange);
}

/* No part of the build cache is the project's alone, so there is never any to prune. */
bool images_build_prune(Exchange *exchange) {
    Context *context = &exchange->context;
    Json *report = json_new(context->arena, JSON_OBJECT);
    json_set(report, "CachesDeleted", json_new(context->arena, JSON_ARRAY));
    json_set(report, "SpaceReclaimed", json_new_integer(context->arena, 0));
    return exchange_answer_json(exchange, 200, report);
}
