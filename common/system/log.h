/* Diagnostics on standard error, one printable line each. */
#pragma once

#include "common/base/arena.h"

typedef enum {
    LOG_ERROR,
    LOG_WARNING,
    LOG_INFO,
    LOG_DEBUG
} LogLevel;

void log_set_level(LogLevel level);
void log_say(LogLevel level, const char *format, ...) FORMAT(2, 3);
/* Logs an error, and returns @status for the process to exit with. */
int log_fail(int status, const char *format, ...) FORMAT(2, 3);
