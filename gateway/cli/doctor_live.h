/* The checks of `doctor` that send requests. They go to the project's own gateway, whatever the
 * variables say. */
#pragma once

#include "gateway/agents/base/doctor.h"
#include "policy/policy.h"

/* In a task: checks the gateway, its engines, and an allowed and a refused request. Flaws are shown
 * as they stand under @policy. */
void doctor_check_live(Doctor *doctor, const Policy *policy);
