/* What the image handlers read from a query. */
#pragma once

#include "gateway/exchange/exchange.h"

/* A key's value, or NULL if it is absent or empty. */
const char *images_query(const Exchange *exchange, const char *key);
/* `repo` and `tag` as one reference, or NULL. */
const char *images_query_tag(const Exchange *exchange);
