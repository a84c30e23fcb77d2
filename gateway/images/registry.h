/* The credentials and the registry of a pull, push or build. */
#pragma once

#include "backends/engine/context.h"

/* The headers to send for a request to @registry, given the client's in @sent. */
bool registry_headers(Context *context, const Pairs *sent, const char *registry, Pairs *headers);
/* Whether Podman may choose the registry of a short name, by its own configuration. */
bool registry_may_search(Context *context);
