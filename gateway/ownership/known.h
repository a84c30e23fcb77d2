/* A cache of the IDs of the project's objects. Newer entries push out older ones. */
#pragma once

#include "backends/engine/objects.h"

#include <stdint.h>

enum {
    KNOWN_SLOTS = 4096
};

typedef struct {
    struct {
        uint8_t id[ID_LENGTH / 2];
        uint8_t kind;
        uint8_t traits;
    } ids[KNOWN_SLOTS];
    uint64_t hashes[KNOWN_SLOTS / 4]; /* of the others: see known_had */
} Known;

void known_add(Known *known, ObjectKind kind, const char *id);
/* Whether @id is known to be the project's. It compares whole IDs, and is true only for kinds whose
 * ID never changes its owner. So it can replace a look-up. */
bool known_has(const Known *known, ObjectKind kind, const char *id);
/* Whether @id was the project's, by hash and for any kind. It tells whose event it is when the
 * object is already gone. */
bool known_had(const Known *known, ObjectKind kind, const char *id);

/* What is remembered about a known container. A trait is false for one that is not known. */
typedef enum {
    TRAIT_SHOWN_AS_IT_IS = 1 << 0, /* its inspect reply need not be parsed */
    /* It has never shared a namespace, a volume or a bind, so no other container can hold one of
     * its directories open, nor it one of theirs. */
    TRAIT_ISOLATED = 1 << 1,
} Trait;

/* A NULL @id means every container. */
void known_note(Known *known, const char *id, Trait trait, bool has);
bool known_is(const Known *known, const char *id, Trait trait);
