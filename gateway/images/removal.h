/* What removing an image, or one of its tags, would take from others. Hold store_lock from the
 * judging to the removal. */
#pragma once

#include "gateway/images/store.h"

typedef struct {
    Strings tags, ids; /* that are about to go */
} Removal;

/* Judges the removal of @tag of @image, or with NULL of the whole image, and adds it to @removal.
 */
bool removal_judge(Context *context, const LocalImage *image, const char *tag, Removal *removal);
/* Whether the project may remove the whole image; no verdict. */
bool removal_is_own(Context *context, const LocalImage *image);
/* Afterwards: takes out of the ledger what the engine no longer has. */
void removal_settle(Context *context, const Removal *removal);
/* Lists the IDs of the images that containers use: those of other owners, or with @all any. */
bool removal_list_used(Context *context, bool all, Strings *ids);
/* The engine's list of images, or NULL. */
Json *removal_list_images(Context *context);
