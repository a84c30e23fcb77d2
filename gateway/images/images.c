#include "gateway/images/images.h"

#include "gateway/images/dangling.h"
#include "gateway/images/handlers.h"
#include "policy/images/names.h"
#include "policy/routes/images.h"

#include <errno.h>
#include <stdlib.h>

int images_open(Gateway *gateway) {
    gateway->images = calloc(1, sizeof *gateway->images);
    if (!gateway->images)
        return -ENOMEM;
    return ledger_file_open(&gateway->images->file, gateway->state_directory);
}

void images_close(Gateway *gateway) {
    if (gateway->images)
        ledger_file_save(&gateway->images->file);
}

const char *images_query(const Exchange *exchange, const char *key) {
    const char *value = pairs_get(&exchange->request.query, key);
    return value && *value ? value : NULL;
}

const char *images_query_tag(const Exchange *exchange) {
    return names_join(exchange->arena, images_query(exchange, "repo"),
                      images_query(exchange, "tag"));
}

bool images_begin_progress(Exchange *exchange) {
    Reply head = {.status = 200};
    pairs_add(exchange->arena, &head.headers, "Content-Type", "application/json");
    return exchange_begin(exchange, &head);
}

static bool serve_read(Exchange *exchange) {
    const Request *request = &exchange->request;
    if (request->name && !reference_judge_lookup(&exchange->judge, request->name))
        return false;
    for (size_t i = 0; i < request->query.count; i++) {
        const Pair *pair = &request->query.items[i];
        if (text_among(pair->key, "names references") &&
            !reference_judge_lookup(&exchange->judge, pair->value))
            return false;
    }
    return exchange_relay(exchange);
}

static bool serve_create(Exchange *exchange) {
    bool pull = images_query(exchange, "fromImage");
    /* Podman routes by which key is present, even if it is empty. */
    pairs_remove(&exchange->request.query, pull ? "fromSrc" : "fromImage");
    return pull ? images_pull(exchange) : images_import(exchange);
}

bool images_serve(Exchange *exchange) {
    static Handler *const handlers[IMAGE_VARIANTS] = {
        [IMAGE_READ] = serve_read,
        [IMAGE_CREATE] = serve_create,
        [IMAGE_PULL] = images_pull,
        [IMAGE_PUSH] = images_push,
        [IMAGE_SEARCH] = images_search,
        [IMAGE_DISTRIBUTION] = images_distribution,
        [IMAGE_LOGIN] = images_login,
        [IMAGE_TAG] = images_tag,
        [IMAGE_UNTAG] = images_untag,
        [IMAGE_IMPORT] = images_import,
        [IMAGE_COMMIT] = images_commit,
        [IMAGE_LOAD] = images_load,
        [IMAGE_REMOVE] = images_remove,
        [IMAGE_REMOVE_MANY] = images_remove_many,
        [IMAGE_PRUNE] = images_prune,
        [IMAGE_BUILD] = images_build,
        [IMAGE_BUILD_PRUNE] = images_build_prune,
        [IMAGE_BUILD_CANCEL] = images_build_cancel,
    };
    return handlers[exchange->request.route->variant](exchange);
}

bool images_may_tag(Gateway *gateway, Engine *engine, Judge *judge, const char *tag) {
    Store store = store_open(gateway, engine, judge, DIALECT_DOCKER);
    LocalImage current;
    return store_may_tag(&store, tag, &tag, &current);
}

/* For a caller that has no request to fail. */
static Judge bystander(Arena *arena, const Gateway *gateway, const Engine *engine) {
    return (Judge){.arena = arena, .project = &gateway->project, .engine = &engine->traits};
}

void images_record_tag(Gateway *gateway, Engine *engine, const char *tag) {
    SCOPED(arena_deinit) Arena arena = {0};
    Judge judge = bystander(&arena, gateway, engine);
    Store store = store_open(gateway, engine, &judge, DIALECT_DOCKER);
    store_record(&store, tag, &(Strings){0});
}

bool images_adopt(Gateway *gateway, Engine *engine, Judge *judge, const char *id,
                  const Strings *tags) {
    Store store = store_open(gateway, engine, judge, DIALECT_DOCKER);
    id = progress_bare_id(judge->arena, id);
    if (!id)
        return judge_fail(judge, 502, "the engine did not name the image that it built");
    return store_adopt(&store, &(Adoption){.id = id, .texts = tags, .by_buildkit = true});
}

void images_containers_removed(Gateway *gateway, Engine *engine) {
    SCOPED(arena_deinit) Arena arena = {0};
    Judge judge = bystander(&arena, gateway, engine);
    Store store = store_open(gateway, engine, &judge, DIALECT_DOCKER);
    dangling_remove_superseded(&store);
}

bool images_find_variant(Exchange *exchange, const char *text, const Json *platform,
                         Json **inspect) {
    Store store = store_of(exchange);
    return store_find_variant(&store, text, platform, inspect);
}

bool images_may_push(Judge *judge, const char *reference) {
    ImageName name;
    return reference_judge(judge, reference, &name) && names_may_push(judge, &name);
}

bool images_may_pull(Judge *judge, const char *reference) {
    ImageName name;
    return reference_judge(judge, reference, &name) && names_may_pull(judge, &name);
}
