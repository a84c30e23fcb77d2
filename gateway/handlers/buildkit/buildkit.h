/* gateway/handlers/buildkit: Docker's POST /grpc and POST /session. It uses common/http2,
 * policy/buildkit and the services.
 *
 * The handler of /grpc owns both HTTP/2 connections until they end. Each call on them has a task, a
 * Context and an arena of its own. */
#pragma once

#include "gateway/exchange/exchange.h"

Handler handle_grpc, handle_session;
