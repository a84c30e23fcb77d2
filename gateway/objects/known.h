/* A bounded memory of the project's objects. Newer entries push out older ones. */
#pragma once

#include "policy/project.h"

#include <stdint.h>

enum {
    ID_LENGTH = 64,
    KNOWN_SLOTS = 4096
};

typedef struct {
    struct {
        uint8_t id[ID_LENGTH / 2];
        uint8_t kind;
        uint8_t traits;
    } ids[KNOWN_SLOTS];
    uint64_t marks[KNOWN_SLOTS / 4];
} Known;

bool is_full_id(const char *text);

void known_add(Known *known, ObjectKind kind, const char *id);
/* Exact, and only for kinds whose ID never changes its owner: it can stand in for a look-up. */
bool known_has(const Known *known, ObjectKind kind, const char *id);
/* By hash, for any kind: it places the last event of an object that is gone. */
bool known_had(const Known *known, ObjectKind kind, const char *id);

/* What is remembered about a known container. A trait is false for one that is not known. */
typedef enum {
    TRAIT_SHOWN_AS_IT_IS = 1 << 0, /* its inspect reply need not be parsed */
    /* It has never shared a namespace, a volume or a bind, so no other container can hold one of
     * its directories open, nor it one of theirs. */
    TRAIT_SOLITARY = 1 << 1,
} Trait;

/* A NULL @id means every container. */
void known_note(Known *known, const char *id, Trait trait, bool has);
bool known_is(const Known *known, const char *id, Trait trait);
