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
        bool without_binds;
    } ids[KNOWN_SLOTS];
    uint64_t marks[KNOWN_SLOTS / 4];
} Known;

bool is_full_id(const char *text);

void known_add(Known *known, ObjectKind kind, const char *id);
/* Exact, and only for kinds whose ID never changes its owner: it can stand in for a look-up. */
bool known_has(const Known *known, ObjectKind kind, const char *id);
/* By hash, for any kind: it places the last event of an object that is gone. */
bool known_had(const Known *known, ObjectKind kind, const char *id);

/* For a known container whose labels, which never change, have shown that it has no binds. */
void known_note_without_binds(Known *known, const char *id);
bool known_is_without_binds(const Known *known, const char *id);
