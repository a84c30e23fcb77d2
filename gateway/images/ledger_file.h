/* The ledger in memory and on disk. A write that fails is tried again with the next. */
#pragma once

#include "common/io/sync.h"
#include "policy/images/ledger.h"

typedef struct {
    char *path;
    Arena arena;
    Json *ledger; /* moves at each save: hold nothing of it across a wait */
    bool unsaved;
    bool keep_file; /* it could not be read, or a later release wrote it */
    TaskLock writing;
} LedgerFile;

/* Returns 0 or -ENOMEM: a file that cannot be used only costs the project its tags. */
int ledger_file_open(LedgerFile *file, const char *directory);
void ledger_file_put(LedgerFile *file, EngineKind engine, LedgerSection section, const char *key,
                     const Json *value);
/* In a task. It does nothing if the ledger has not changed. */
void ledger_file_save(LedgerFile *file);
