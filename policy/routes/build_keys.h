/* The query keys of /build, for both engines and both dialects. */
#pragma once

#include "policy/routes/route.h"

extern const QueryKey build_keys[];
