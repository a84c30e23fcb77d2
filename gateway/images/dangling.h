/* On the containerd store, naming an image after it was made leaves dangling images that a build
 * with a name would not. These calls clear them up, and never fail a request. */
#pragma once

#include "backends/engine/context.h"

/* The image @id has a tag, and was just made again without one: removes its dangling duplicate. */
void dangling_drop_duplicate(Context *context, const char *id);
/* BuildKit's rebuild took a tag from @id. It goes once it has no name and no container uses it. */
void dangling_note_superseded(Context *context, const char *id);
/* Does nothing while the store is locked. */
void dangling_remove_superseded(Context *context);
