/* Points tags at images, if the project may. In a task; a call that fails has set the verdict. */
#pragma once

#include "gateway/images/store.h"

/* Whether the project may point @text at an image of its choice. Gives the full reference to use,
 * and what that points at now. */
bool tags_may_set(Context *context, const char *text, const char **tag, LocalImage *current);
/* The same check before a long job, so that its refusal does not come only at the end. */
bool tags_check_early(Context *context, const char *text);
/* Points @text at the image @id if the project may, and saves the ledger. Gives the full reference,
 * or NULL. Takes the lock. */
const char *tags_set(Context *context, const char *id, const char *text);

typedef struct {
    const char *id;
    const Strings *texts; /* the names to give it */
    Strings *tags;        /* gets their full references; may be NULL */
    bool is_base;         /* the build added nothing to an image that was there */
    bool by_buildkit;
} Adoption;

/* Enters a new image in the ledger and names it. Naming an image only once it exists leaves no long
 * gap after the check. */
bool tags_adopt(Context *context, const Adoption *adoption);
