/* The frontend, which turns a Dockerfile into a graph inside the engine, and its options. */
#pragma once

#include "policy/buildkit/attributes.h"
#include "policy/buildkit/rpc.h"

/* Also adds rpc->proxy as build arguments, where the client has not set them. */
bool frontend_judge(Judge *judge, Rpc *rpc, const char *frontend, Attributes options);
/* Whether @engine may run a frontend from an image. An older one lets such a frontend start a
 * privileged container (CVE-2024-23653), so there the built-in one reads every Dockerfile. */
bool frontend_images_are_confined(const EngineTraits *engine);
