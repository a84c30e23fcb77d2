/* Tells without a system call that a directory still has the same entries. It only saves work:
 * where it cannot watch (not Linux, not a local file system, too many directories), every directory
 * counts as changed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int notifier;
    bool opened, full;
    uint32_t *counts; /* of the notices for each ID */
    uint32_t budget, ended;
} Changes; /* zeroed at first */

/* A directory at one moment; zeroed for none. */
typedef struct {
    uint32_t id, count;
} Stamp;

void changes_deinit(Changes *changes);
/* Takes in what has happened so far. False if it had to start over, which voids all stamps. */
bool changes_catch_up(Changes *changes);
/* Call it before reading the open @directory. */
Stamp changes_stamp(Changes *changes, int directory);
bool changes_none_since(const Changes *changes, Stamp stamp);
