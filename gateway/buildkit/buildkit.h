/* Docker's BuildKit endpoints. */
#pragma once

#include "gateway/relay/exchange.h"

int buildkit_open(Gateway *gateway);
Handler buildkit_grpc, buildkit_session;
/* Whether this project opened the session, for a classic /build that names one. */
bool buildkit_owns_session(const Gateway *gateway, const char *session);
