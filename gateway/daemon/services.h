/* Opens and closes the services, and tells them what happens to the daemon. */
#pragma once

#include "gateway/core/gateway.h"

/* It does not wait for an engine. Returns 0 or negative errno. */
int services_open(Gateway *gateway);
/* In a task, just before exit: lets each service tidy up. The caller bounds the time. */
void services_close(Gateway *gateway);
/* After the policy was replaced. */
void services_reloaded(Gateway *gateway);
/* Each time that an engine is found, at first or after it was lost. It does not wait. */
void services_engine_found(Gateway *gateway, Engine *engine);
/* Whether leaving now would cut a connection or leave a container unguarded. */
bool services_busy(const Gateway *gateway);
