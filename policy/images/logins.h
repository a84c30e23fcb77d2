/* Registry credentials, as X-Registry-Auth and X-Registry-Config carry them: one login, or a map
 * from registry to login. Only what the client sent is ever used. */
#pragma once

#include "common/base/json.h"

/* The one login in @sent that is meant for @registry, or NULL. */
const Json *logins_find(Arena *arena, const Json *sent, const char *registry);
/* What to send Podman in place of @sent (which may be NULL), so that it does not turn to the
 * logins that the user has stored. */
const Json *logins_for_podman(Arena *arena, const Json *sent, const char *registry);
