/* A list of names that are the project's although nothing in the name shows it: its sessions, or
 * the blobs that its history mentions. A full list forgets its oldest entry. */
#pragma once

#include "common/io/sync.h"

enum {
    OWNED_MAX = 1024,
    OWNED_NAME_SIZE = 72 /* "sha256:", 64 digits and NUL */
};

/* Zeroed is empty. */
typedef struct {
    size_t added;
    TaskSignal grown;
    char names[OWNED_MAX][OWNED_NAME_SIZE];
} Owned;

void owned_add(Owned *owned, const char *name);
bool owned_has(const Owned *owned, const char *name);
/* In a task: as owned_has, but waits up to @timeout for @name to be added. */
bool owned_await(Owned *owned, const char *name, uint64_t timeout);
