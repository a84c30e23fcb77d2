/* The handlers behind images_serve: one for each ImageVariant. */
#pragma once

#include "gateway/relay/exchange.h"

Handler images_pull, images_push, images_search, images_distribution, images_login;
Handler images_tag, images_import, images_commit, images_load;
Handler images_untag, images_remove, images_remove_many, images_prune;
Handler images_build, images_build_cancel, images_build_prune;

/* A query key's value, or NULL if it is absent or empty. */
const char *images_query(const Exchange *exchange, const char *key);
/* `repo` and `tag` as one reference, or NULL. */
const char *images_query_tag(const Exchange *exchange);
/* Starts a chunked reply of progress messages. */
bool images_begin_progress(Exchange *exchange);
