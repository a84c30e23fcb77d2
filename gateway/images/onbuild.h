/* An image's ONBUILD instructions on Podman, whose inspect leaves them out. */
#pragma once

#include "backends/engine/context.h"

/* An array of strings, or NULL with the verdict set. The first call for an image has Podman export
 * it; the ledger then remembers the answer, since an ID's configuration never changes. */
const Json *onbuild_of(Context *context, const char *id);
