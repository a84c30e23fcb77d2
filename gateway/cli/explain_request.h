/* `explain --request`: the verdict on a saved request, without a daemon or an engine. */
#pragma once

#include "gateway/cli/command.h"

/* Gives the exit status: 0 if it is allowed, 1 if refused, 2 if the file is no HTTP request. */
int explain_saved_request(const Invocation *invocation, Policy *policy);
