/* The order of steps for one gRPC call: route, read, judge, serve. */
#pragma once

#include "common/http2/connection.h"

/* An Http2Accept for a GrpcProxy. */
bool grpc_start(Http2Stream *client, void *proxy);
