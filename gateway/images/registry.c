#include "gateway/images/registry.h"

#include "gateway/images/handlers.h"
#include "policy/images/logins.h"
#include "policy/images/names.h"

#include <sodium.h>
#include <string.h>

#define AUTH_HEADER "X-Registry-Auth"
#define CONFIG_HEADER "X-Registry-Config"

static bool decode_header(const Store *store, const char *header, const Json **logins) {
    *logins = NULL;
    if (!header || !*header || text_equals(header, "null"))
        return true;
    /* Clients differ in alphabet and padding. */
    int variant = strpbrk(header, "+/") ? sodium_base64_VARIANT_ORIGINAL_NO_PADDING
                                        : sodium_base64_VARIANT_URLSAFE_NO_PADDING;
    size_t size = strcspn(header, "="), length = 0;
    unsigned char *json = arena_alloc(store->arena, size + 1);
    if (json && sodium_base642bin(json, size, header, size, NULL, &length, NULL, variant) == 0)
        *logins = json_parse_reply(store->arena, (Bytes){(char *)json, length});
    return *logins ||
           judge_fail(store->judge, 400, "the registry credentials are not JSON in base64");
}

static const char *encode_header(Arena *arena, const Json *logins) {
    Bytes json = bytes_of(json_encode(arena, logins));
    size_t size = sodium_base64_encoded_len(json.length, sodium_base64_VARIANT_URLSAFE);
    char *header = arena_alloc(arena, size);
    return header ? sodium_bin2base64(header, size, (const unsigned char *)json.data, json.length,
                                      sodium_base64_VARIANT_URLSAFE)
                  : "";
}

bool registry_headers(const Store *store, const Pairs *sent, const char *registry, Pairs *headers) {
    const char *header = pairs_get(sent, AUTH_HEADER);
    const Json *logins = NULL;
    if (!decode_header(store, header ? header : pairs_get(sent, CONFIG_HEADER), &logins))
        return false;
    logins = store->podman ? logins_for_podman(store->arena, logins, registry)
                           : logins_find(store->arena, logins, registry);
    pairs_remove(headers, CONFIG_HEADER);
    pairs_set(store->arena, headers, AUTH_HEADER,
              encode_header(store->arena, logins ? logins : json_new(store->arena, JSON_OBJECT)));
    return true;
}

bool registry_prepare(Exchange *exchange, const char *registry) {
    Store store = store_of(exchange);
    Request *request = &exchange->request;
    if (text_equals(images_query(exchange, "tlsVerify"), "false") &&
        !names_may_skip_tls(store.judge, registry))
        return false;
    return registry_headers(&store, &request->headers, registry, &request->headers);
}

/* Before 4.6 it would send the user's logins to a registry that the gateway did not foresee. */
bool registry_may_search(const Store *store) {
    return store->dialect == DIALECT_LIBPOD && names_pull_is_open(store->judge->policy) &&
           store->engine->traits.version >= VERSION(4, 6, 0);
}

/* The reference that a libpod push writes to. A short name is pushed where its tag says. */
static const char *libpod_destination(Exchange *exchange, const Store *store) {
    const char *source = exchange->request.name;
    const char *destination = images_query(exchange, "destination");
    LocalImage image;
    if (!reference_judge_lookup(store->judge, source))
        return NULL;
    if (destination && !text_equals(destination, source))
        return text_starts(destination, "docker://") ? text_after(destination, "docker://")
                                                     : destination;
    if (!store_find(store, source, &image))
        return NULL;
    const char *tag = names_matching_tag(store->judge, &image.tags, source);
    return tag ? tag : source;
}

bool images_push(Exchange *exchange) {
    Store store = store_of(exchange);
    Request *request = &exchange->request;
    bool libpod = request->dialect == DIALECT_LIBPOD;
    if (!libpod && images_query(exchange, "destination"))
        return judge_refuse(store.judge, RULE_DENIED_QUERY,
                            "`destination` can write to the host's files; tag the image with the "
                            "name to push");
    const char *text = libpod
                           ? libpod_destination(exchange, &store)
                           : names_join(store.arena, request->name, images_query(exchange, "tag"));
    ImageName name;
    if (!text || !reference_judge(store.judge, text, &name))
        return false;
    ImageName judged = name;
    if (!store.podman && !name.tag && !name.digest)
        judged.tag = "*"; /* Docker then pushes every tag */
    if (!names_may_push(store.judge, &judged) || !registry_prepare(exchange, name.registry))
        return false;
    pairs_remove(&request->query, "destination");
    if (libpod) {
        pairs_set(store.arena, &request->query, "destination", reference_full(store.arena, &name));
    } else if (store.podman) {
        request->name = reference_full(store.arena, &name);
        pairs_remove(&request->query, "tag");
    }
    return exchange_relay(exchange);
}

bool images_search(Exchange *exchange) {
    Store store = store_of(exchange);
    const char *term = images_query(exchange, "term"), *registry = DOCKER_HUB;
    if (!term)
        return judge_fail(store.judge, 400, "a search needs a `term`");
    if (reference_starts_with_registry(term)) {
        registry =
            names_login_registry(store.arena, arena_slice(store.arena, term, strcspn(term, "/")));
    } else if (store.podman && (strchr(term, '/') || !registry_may_search(&store))) {
        /* Podman takes whatever comes before a slash for a host. */
        pairs_set(store.arena, &exchange->request.query, "term",
                  arena_format(store.arena, DOCKER_HUB "/%s", term));
    }
    return names_may_contact(store.judge, registry) && registry_prepare(exchange, registry) &&
           exchange_relay(exchange);
}

bool images_distribution(Exchange *exchange) {
    ImageName name;
    return reference_judge(&exchange->judge, exchange->request.name, &name) &&
           names_may_pull(&exchange->judge, &name) && registry_prepare(exchange, name.registry) &&
           exchange_relay(exchange);
}

bool images_login(Exchange *exchange) {
    const Json *login = exchange->request.body;
    const char *address = json_text_or(json_get_folded(login, "serveraddress"), "");
    if (store_of(exchange).podman && (json_is_empty(json_get_folded(login, "username")) ||
                                      json_is_empty(json_get_folded(login, "password"))))
        return judge_fail(&exchange->judge, 401,
                          "a login needs a user name and a password: the user's stored ones are "
                          "not used");
    return names_may_contact(&exchange->judge, names_login_registry(exchange->arena, address)) &&
           exchange_relay(exchange);
}
