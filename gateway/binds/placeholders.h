/* A mount needs something to land on, so an absent protected path gets a placeholder while a hold
 * needs it. Each is entered in a ledger before it is made, so that a later run can remove it. */
#pragma once

#include "gateway/binds/state.h"

void placeholders_load(Binds *binds);
/* Sees that mount->path exists and will outlast the sandbox's clean-up. Returns 0 or -errno. */
int placeholders_provide(Binds *binds, EngineKind kind, const Mount *mount);
/* Removes those that no hold needs and nobody has changed. One that a running sandbox has
 * mounted waits until that ends, since removing it would drop the sandbox's own guard. */
void placeholders_release(Binds *binds);
/* Makes a missing source and its parents for good, as the user. Returns 0 or negative errno. */
int placeholders_make_source(Binds *binds, const Mount *bind);
