/* One instruction of a Containerfile. */
#pragma once

#include "policy/judge.h"

typedef struct Instruction {
    int line;
    const char *keyword;   /* upper case */
    Strings flags;         /* of FROM, RUN, COPY and ADD: as written */
    const char *arguments; /* on one line */
    const char *documents; /* the lines of its here-documents, terminators included; or NULL */
    struct Instruction *next;
} Instruction;
