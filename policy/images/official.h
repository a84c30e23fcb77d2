/* The names of the Docker Official Images. */
#pragma once

#include <stdbool.h>

/* @name is bare: "alpine". */
bool official_has(const char *name);
