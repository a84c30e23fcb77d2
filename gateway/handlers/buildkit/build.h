/* The two calls that last as long as a build: the build itself, and its progress. */
#pragma once

#include "gateway/handlers/buildkit/grpc.h"

/* Gathers the facts that the policy needs to judge a routed call. */
bool build_gather_facts(GrpcCall *call);
/* Runs a judged build, and sets and records its tags before the client hears of the end. */
bool build_serve(GrpcCall *call);
/* Relays a build's progress, and holds back its end until the build is settled. */
bool build_serve_progress(GrpcCall *call);
/* Lets the progress of @call's build end, after @notes (may be NULL). It does nothing for
 * another kind of call, or a second time. */
void build_settle(GrpcCall *call, const Strings *notes);
