/* Docker calls a container unhealthy from a pause until its next passing check. After a pause for a
 * copy that would fail `compose up --wait`, so replies show the health that its checks give it. */
#pragma once

#include "backends/engine/context.h"

/* Each gives the reply to send, which is mostly the one it was given. */
Bytes health_correct_inspect(const Context *context, Bytes reply);
Bytes health_correct_list(const Context *context, Bytes reply);
