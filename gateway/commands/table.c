#include "gateway/commands/command.h"

/* clang-format off */
const Command *const commands[] = {
    &serve_command,
    &stop_command,
    &status_command,
    &env_command,
    &policy_command,
    &explain_command,
    &log_command,
    &settings_command,
    &hook_command,
    &doctor_command,
    &bridge_command,
    NULL,
};
/* clang-format on */
