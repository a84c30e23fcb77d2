/* A session inside a gRPC call, as bake opens it for targets that share a context. */
#pragma once

#include "gateway/buildkit/errand.h"

bool session_serve(Errand *errand);
