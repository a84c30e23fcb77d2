/* Where a build's result goes, and the caches that it reads and writes. */
#pragma once

#include "policy/buildkit/attributes.h"
#include "policy/buildkit/rpc.h"

bool outputs_judge(Judge *judge, Rpc *rpc, Wire__Build *build);
bool outputs_judge_caches(Judge *judge, Rpc *rpc, const Wire__Caches *caches);
/* One cache. If it is in a registry, its @image is entered in @needs. */
bool outputs_judge_cache(Judge *judge, Strings *needs, const char *type, const char *image,
                         bool insecure);
