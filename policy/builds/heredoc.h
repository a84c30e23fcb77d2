/* Here-documents. Were Podman to miss one that the gateway sees, it would run the document's lines
 * as instructions; so a `<<` passes only where every release reads it in the same way. */
#pragma once

#include "policy/builds/instruction.h"

typedef struct Heredoc {
    const char *name;
    bool strips_tabs;
    struct Heredoc *next;
} Heredoc;

/* Lists the documents that follow @instruction, and respells `<< EOF` in it as `<<EOF`. Gives NULL,
 * or why the line is refused. */
const char *heredoc_find(Arena *arena, Instruction *instruction, Heredoc **heredocs);
