#include "gateway/handlers/images/registry.h"

#include "gateway/handlers/images/query.h"
#include "gateway/images/registry.h"
#include "gateway/images/store.h"
#include "policy/images/names.h"

#include <string.h>

bool registry_prepare(Exchange *exchange, const char *registry) {
    Request *request = &exchange->request;
    if (text_equals(images_query(exchange, "tlsVerify"), "false") &&
        !names_may_skip_tls(&exchange->context.judge, registry))
        return false;
    return registry_headers(&exchange->context, &request->headers, registry, &request->headers);
}

/* The reference that a libpod push writes to. A short name is pushed where its tag says. */
static const char *libpod_destination(Exchange *exchange) {
    Context *context = &exchange->context;
    const char *source = exchange->request.name;
    const char *destination = images_query(exchange, "destination");
    LocalImage image;
    if (!reference_judge_lookup(&context->judge, source))
        return NULL;
    if (destination && !text_equals(destination, source))
        return text_starts(destination, "docker://") ? text_after(destination, "docker://")
                                                     : destination;
    if (!store_find(context, source, &image))
        return NULL;
    const char *tag = names_matching_tag(&context->judge, &image.tags, source);
    return tag ? tag : source;
}

bool images_push(Exchange *exchange) {
    Context *context = &exchange->context;
    Request *request = &exchange->request;
    bool libpod = request->dialect == DIALECT_LIBPOD;
    if (!libpod && images_query(exchange, "destination"))
        return judge_refuse(&context->judge, RULE_DENIED_QUERY,
                            "`destination` can write to the host's files; tag the image with the "
                            "name to push");
    const char *text =
        libpod ? libpod_destination(exchange)
               : names_join(context->arena, request->name, images_query(exchange, "tag"));
    ImageName name;
    if (!text || !reference_judge(&context->judge, text, &name))
        return false;
    ImageName judged = name;
    if (context->engine->traits.no_tag_means_all && !name.tag && !name.digest)
        judged.tag = "*"; /* Docker then pushes every tag */
    if (!names_may_push(&context->judge, &judged) || !registry_prepare(exchange, name.registry))
        return false;
    pairs_remove(&request->query, "destination");
    if (libpod) {
        pairs_set(context->arena, &request->query, "destination",
                  reference_full(context->arena, &name));
    } else if (context->engine->traits.local_short_names) {
        request->name = reference_full(context->arena, &name);
        pairs_remove(&request->query, "tag");
    }
    return exchange_relay(exchange);
}

bool images_search(Exchange *exchange) {
    Context *context = &exchange->context;
    const char *term = images_query(exchange, "term"), *registry = DOCKER_HUB;
    if (!term)
        return judge_fail(&context->judge, 400, "a search needs a `term`");
    if (reference_starts_with_registry(term)) {
        registry = names_login_registry(context->arena,
                                        arena_slice(context->arena, term, strcspn(term, "/")));
    } else if (context->engine->traits.local_short_names &&
               (strchr(term, '/') || !registry_may_search(context))) {
        /* Podman takes whatever comes before a slash for a host. */
        pairs_set(context->arena, &exchange->request.query, "term",
                  arena_format(context->arena, DOCKER_HUB "/%s", term));
    }
    return names_may_contact(&context->judge, registry) && registry_prepare(exchange, registry) &&
           exchange_relay(exchange);
}

bool images_distribution(Exchange *exchange) {
    ImageName name;
    return reference_judge(&exchange->context.judge, exchange->request.name, &name) &&
           names_may_pull(&exchange->context.judge, &name) &&
           registry_prepare(exchange, name.registry) && exchange_relay(exchange);
}

bool images_login(Exchange *exchange) {
    Context *context = &exchange->context;
    const Json *login = exchange->request.body;
    const char *address = json_text_or(json_get_folded(login, "serveraddress"), "");
    if (context->engine->traits.uses_stored_logins &&
        (json_is_empty(json_get_folded(login, "username")) ||
         json_is_empty(json_get_folded(login, "password"))))
        return judge_fail(&context->judge, 401,
                          "a login needs a user name and a password: the user's stored ones are "
                          "not used");
    return names_may_contact(&context->judge, names_login_registry(context->arena, address)) &&
           exchange_relay(exchange);
}
