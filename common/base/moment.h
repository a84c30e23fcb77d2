/* Points in time, as the engines and their clients write them. */
#pragma once

#include <stdbool.h>

/* A Unix time, an RFC 3339 time or date (local without a zone), or a Go duration before @now. */
bool moment_parse(const char *text, double now, double *moment);
