/* Requests that make the engine talk to a registry. */
#pragma once

#include "gateway/images/store.h"

/* The headers to send for a request to @registry, given the client's in @sent. */
bool registry_headers(const Store *store, const Pairs *sent, const char *registry, Pairs *headers);
/* Judges a `tlsVerify` in the query, and replaces the request's credentials for @registry. */
bool registry_prepare(Exchange *exchange, const char *registry);
/* Whether Podman may choose the registry of a short name, by its own configuration. */
bool registry_may_search(const Store *store);
