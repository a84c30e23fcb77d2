/* Protected files refer to others: by links, and by git's configuration. A container that could
 * write those would get round the protection. */
#pragma once

#include "gateway/mounts/sensitive.h"

/* In a task: gives in *@referenced the paths that are referred to from the project, from above the
 * binds of @plan, and from the names that a scan has @found. They have no shape yet. */
bool referenced_find(Context *context, const Sensitive *sensitive, const Plan *plan,
                     const SensitivePath *found, SensitivePath **referenced);
