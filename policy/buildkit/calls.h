/* policy/buildkit: judges gRPC calls to Docker's BuildKit, and rewrites their messages. It uses
 * policy/images. An Rpc and its strings live in the judge's arena.
 *
 * Except for a session, each call that may pass is a single message from the client. */
#pragma once

#include "policy/buildkit/rpc.h"

/* Finds the method from the HTTP/2 @headers, and fills in a zeroed @rpc. */
bool rpc_route(Judge *judge, const Pairs *headers, Rpc *rpc);
/* Judges the call's @message, which is without its prefix. */
bool rpc_judge(Judge *judge, Bytes message, Rpc *rpc);
