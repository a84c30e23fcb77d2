/* gateway/images: an engine's image store, as one project may change it. It uses gateway/archives.
 *
 *   store               looks up images, and says which are the project's
 *   tags                sets tags, and adopts new images
 *   pull, registry      pulls, and the credentials for them
 *   removal, dangling   what may be removed, and what is left over
 *
 * It owns the ledger of the project's tags and images. Replies live in the context's arena. */
#pragma once

#include "gateway/core/gateway.h"

int images_open(Gateway *gateway);
/* In a task: writes the ledger if an earlier write failed. */
void images_close(Gateway *gateway);
