#include "gateway/handlers/images/images.h"

#include "gateway/handlers/images/handlers.h"
#include "gateway/handlers/images/query.h"
#include "gateway/handlers/images/registry.h"
#include "policy/images/reference.h"
#include "policy/routes/images.h"

static bool serve_read(Exchange *exchange) {
    const Request *request = &exchange->request;
    if (request->name && !reference_judge_lookup(&exchange->context.judge, request->name))
        return false;
    for (size_t i = 0; i < request->query.count; i++) {
        const Pair *pair = &request->query.items[i];
        if (text_among(pair->key, "names references") &&
            !reference_judge_lookup(&exchange->context.judge, pair->value))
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

bool handle_image(Exchange *exchange) {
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
