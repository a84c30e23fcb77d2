/* For `doctor`: checks the variables, the sandbox's way to the gateway, and the settings that would
 * let Claude Code go round it. */
#pragma once

#include "gateway/agents/base/doctor.h"

void claude_check_settings(Doctor *doctor);
