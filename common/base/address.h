#pragma once

#include "common/base/arena.h"

/* An IPv4 or IPv6 address in its one usual spelling, or NULL if @text is neither. */
const char *address_canonical(Arena *arena, const char *text);
