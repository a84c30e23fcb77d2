/* Pulls that the gateway makes itself, for a build. */
#pragma once

#include "gateway/images/store.h"
#include "policy/builds/build_query.h"

typedef struct {
    const char *text;     /* a reference or ID */
    const char *platform; /* "OS/ARCH[/VARIANT]", or NULL */
    PullPolicy policy;
    bool unverified_tls;
} PullWish;

/* Gives the local image, pulling it first if need be, under the rules of a client's pull and with
 * the credentials of the exchange's request. */
bool pull_obtain(Exchange *exchange, const PullWish *wish, LocalImage *image);
