/* The JSON messages with which engines report on a build, pull, import or commit. */
#pragma once

#include "common/base/json.h"

enum {
    IMAGE_ID_LENGTH = 64
};

/* The 64 digits of a full image ID, which may follow `sha256:`; else NULL. */
const char *progress_bare_id(Arena *arena, const char *text);
/* The image that @message announces, or NULL. A build step can print the like, but the engine's
 * own comes last. */
const char *progress_image_id(Arena *arena, const Json *message);
/* The failure that @message reports, or NULL. */
const char *progress_error(const Json *message);
/* The last image and the last failure in a whole reply; each may be NULL. */
void progress_outcome(Arena *arena, Bytes reply, const char **id, const char **error);

/* These give one line. */
Bytes progress_say(Arena *arena, const char *key, const char *text);
Bytes progress_fail(Arena *arena, const char *text);
