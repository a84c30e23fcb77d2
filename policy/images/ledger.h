/* The ledger: which tags and images of the shared store a project made. docs/images.md gives its
 * format. Tags are full references and IDs are 64 hex digits. Members that this release does not
 * know are kept. */
#pragma once

#include "common/base/json.h"
#include "policy/judge.h"

enum {
    LEDGER_VERSION = 1,
    LEDGER_ENTRIES_MAX = 4096 /* in each section; the oldest then go */
};

typedef enum {
    LEDGER_TAGS,    /* tag: the ID that the project left it pointing at */
    LEDGER_MOVING,  /* tag: the ID that it had before a move which may not have happened */
    LEDGER_IMAGES,  /* ID: true */
    LEDGER_ONBUILD, /* ID: the image's ONBUILD instructions */
    LEDGER_SECTIONS
} LedgerSection;

typedef enum {
    LEDGER_READ,
    LEDGER_DAMAGED,
    LEDGER_NEWER
} LedgerState;

Json *ledger_new(Arena *arena);
/* Unless the result is LEDGER_READ, *@ledger is a new one. */
LedgerState ledger_parse(Arena *arena, Bytes text, Json **ledger);

const Json *ledger_get(const Json *ledger, EngineKind engine, LedgerSection section,
                       const char *key);
/* Copies @key and @value; a NULL @value removes the entry. Returns whether anything changed. */
bool ledger_put(Arena *arena, Json *ledger, EngineKind engine, LedgerSection section,
                const char *key, const Json *value);
