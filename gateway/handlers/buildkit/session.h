/* A session inside a gRPC call, as bake opens it for targets that share a context. */
#pragma once

#include "gateway/handlers/buildkit/grpc.h"

bool session_serve(GrpcCall *call);
