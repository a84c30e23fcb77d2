/* Anonymous volumes cannot be labelled. So each of the project's is recorded as an empty file,
 * STATE/volumes/ENGINE/NAME. */
#pragma once

#include "gateway/core/gateway.h"

bool anonymous_is_own(const Gateway *gateway, const Engine *engine, const char *name);
bool anonymous_record(Context *context, const char *name);
/* In a task: removes the records of volumes that are long gone. */
void anonymous_tidy(Gateway *gateway, Engine *engine);
/* The same, once many have been added. */
void anonymous_tidy_if_due(Gateway *gateway, Engine *engine);
