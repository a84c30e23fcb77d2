/* An import into a volume lasts as long as the client likes, so it cannot hold names_lock. Instead
 * the project may not remove or rename the volume meanwhile, which keeps the name its own. */
#pragma once

#include "gateway/core/gateway.h"

typedef struct Import {
    struct Objects *objects;
    const char *volume;
    struct Import *next;
} Import;

/* Under names_lock. @import and @volume are borrowed until import_end. */
void import_begin(Import *import, Gateway *gateway, const char *volume);
void import_end(Import *import);
bool import_is_running(const Gateway *gateway, const char *volume);
/* False, with a 409, while one is running. */
bool import_require_none(Context *context, const char *volume);
