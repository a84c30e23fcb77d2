/* The calls that a client may make. */
#pragma once

#include "policy/buildkit/rpc.h"

/* It ends with a NULL path. */
extern const RpcMethod rpc_methods[];
