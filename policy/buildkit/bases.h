/* `images.pull` for base images. The engine reads the Dockerfile, so it is handed the list, as a
 * source policy. */
#pragma once

#include "policy/buildkit/attributes.h"
#include "policy/buildkit/rpc.h"

/* How the engine's error ends for an image that the list leaves out. */
#define BASES_DENIED "denied by policy"

bool bases_are_restricted(const Policy *policy);
/* Sets the source policy of @build, and refuses any other. */
bool bases_judge(Judge *judge, const Rpc *rpc, Wire__Build *build);
/* Always false. */
bool bases_refuse_source_policy(Judge *judge);
