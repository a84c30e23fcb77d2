/* Turns a plan into the mounts that the engine is asked for. */
#pragma once

#include "gateway/mounts/hold.h"

/* With the tripwire of @hold. @may_link: see nested_can_link. */
const Pin *pins_for_plan(const Context *context, const Plan *plan, const Hold *hold, bool may_link);
