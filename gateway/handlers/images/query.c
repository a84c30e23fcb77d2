#include "gateway/handlers/images/query.h"

#include "policy/images/names.h"

const char *images_query(const Exchange *exchange, const char *key) {
    const char *value = pairs_get(&exchange->request.query, key);
    return value && *value ? value : NULL;
}

const char *images_query_tag(const Exchange *exchange) {
    return names_join(exchange->context.arena, images_query(exchange, "repo"),
                      images_query(exchange, "tag"));
}
