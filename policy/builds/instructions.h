/* A Containerfile's syntax: lines, continuations, flags and here-documents. */
#pragma once

#include "policy/builds/instruction.h"

enum {
    CONTAINERFILE_SIZE_MAX = 1024 * 1024,
    INSTRUCTIONS_MAX = 10000
};

typedef struct {
    char escape;
    Instruction *first;
} Instructions;

/* On Podman it refuses whatever that engine might divide otherwise. */
bool instructions_parse(Judge *judge, const char *text, Instructions *file);
/* One line on its own, as ONBUILD holds it. NULL with a refusal. */
Instruction *instructions_parse_one(Judge *judge, const char *text, int line);
/* Splits at white space outside quotes, and leaves the words as written. */
Strings instructions_words(Arena *arena, const char *text);
/* Always false: a refusal that names the line. */
bool instructions_refuse(Judge *judge, int line, const char *format, ...) FORMAT(3, 4);
