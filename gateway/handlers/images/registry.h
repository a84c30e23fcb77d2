/* Requests that make the engine talk to a registry. */
#pragma once

#include "gateway/exchange/exchange.h"

Handler images_push, images_search, images_distribution, images_login;

/* Judges a `tlsVerify` in the query, and replaces the request's credentials for @registry. */
bool registry_prepare(Exchange *exchange, const char *registry);
