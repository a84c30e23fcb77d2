#include "gateway/images/registry.h"

#include "backends/engine/backend.h"
#include "policy/images/names.h"

#include <sodium.h>
#include <string.h>

#define AUTH_HEADER "X-Registry-Auth"
#define CONFIG_HEADER "X-Registry-Config"

static bool decode_header(Context *context, const char *header, const Json **logins) {
    *logins = NULL;
    if (!header || !*header || text_equals(header, "null"))
        return true;
    /* Clients differ in alphabet and padding. */
    int variant = strpbrk(header, "+/") ? sodium_base64_VARIANT_ORIGINAL_NO_PADDING
                                        : sodium_base64_VARIANT_URLSAFE_NO_PADDING;
    size_t size = strcspn(header, "="), length = 0;
    unsigned char *json = arena_alloc(context->arena, size + 1);
    if (json && sodium_base642bin(json, size, header, size, NULL, &length, NULL, variant) == 0)
        *logins = json_parse_reply(context->arena, (Bytes){(char *)json, length});
    return *logins ||
           judge_fail(&context->judge, 400, "the registry credentials are not JSON in base64");
}

static const char *encode_header(Arena *arena, const Json *logins) {
    Bytes json = bytes_of(json_encode(arena, logins));
    size_t size = sodium_base64_encoded_len(json.length, sodium_base64_VARIANT_URLSAFE);
    char *header = arena_alloc(arena, size);
    return header ? sodium_bin2base64(header, size, (const unsigned char *)json.data, json.length,
                                      sodium_base64_VARIANT_URLSAFE)
                  : "";
}

bool registry_headers(Context *context, const Pairs *sent, const char *registry, Pairs *headers) {
    const char *header = pairs_get(sent, AUTH_HEADER);
    const Json *logins = NULL;
    if (!decode_header(context, header ? header : pairs_get(sent, CONFIG_HEADER), &logins))
        return false;
    logins = context->engine->backend->choose_logins(context->arena, logins, registry);
    pairs_remove(headers, CONFIG_HEADER);
    pairs_set(
        context->arena, headers, AUTH_HEADER,
        encode_header(context->arena, logins ? logins : json_new(context->arena, JSON_OBJECT)));
    return true;
}

bool registry_may_search(Context *context) {
    return context->dialect == DIALECT_LIBPOD && names_pull_is_open(context->judge.policy) &&
           context->engine->traits.searches_registries;
}
