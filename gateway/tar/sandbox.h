/* The helper parses what the client sent, so it keeps nothing but its open descriptors. */
#pragma once

#include <stdbool.h>

/* False if a limit could not be set. */
bool sandbox_enter(void);
