/* A mount needs something to land on, so an absent protected path gets a placeholder while a hold
 * needs it. Each is entered in a ledger before it is made, so that a later run can remove it. All
 * but the first of these run in a task. */
#pragma once

#include "gateway/mounts/state.h"

void placeholders_load(Mounts *mounts);
/* Sees that mount->path exists and will outlast the sandbox's clean-up. Returns 0 or -errno. */
int placeholders_provide(Mounts *mounts, EngineKind kind, const Mount *mount);
/* Removes the placeholders that no hold needs and nobody has changed. One that a running sandbox
 * has mounted stays until that sandbox ends, since removing it would drop the sandbox's own
 * guard. */
void placeholders_release(Mounts *mounts);
/* Makes a missing bind source and its parents. They are the user's, and stay. Returns 0 or negative
 * errno. */
int placeholders_make_source(Mounts *mounts, const Mount *bind);
