/* Docker calls a container unhealthy from a pause until its next passing check. After a pause for a
 * copy that would fail `compose up --wait`, so replies show the health that its checks give it. */
#pragma once

#include "gateway/relay/exchange.h"

/* Each gives the reply to send, which is mostly the one it was given. */
Bytes health_mend_inspect(const Exchange *exchange, Bytes reply);
Bytes health_mend_list(const Exchange *exchange, Bytes reply);
