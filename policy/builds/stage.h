/* The state of containerfile_judge, which containerfile.c and steps.c share. */
#pragma once

#include "policy/builds/build_query.h"
#include "policy/builds/facts.h"
#include "policy/builds/instructions.h"
#include "policy/builds/variables.h"

typedef struct Stage {
    const Instruction *from; /* its steps follow, up to the next FROM */
    const char *name;        /* may be NULL */
    bool judged, wanted;     /* wanted: the engine must build it as a stage of its own */
    const struct Stage *parent;
    const char *image, *platform; /* of the first stage in its line */
    Variables variables;
    Text steps;      /* its own, without ONBUILD */
    Strings onbuild; /* its own */
    bool has_command, inherits_command;
} Stage;

typedef struct Containerfile {
    Judge *judge;
    const BuildQuery *query;
    const BuildFacts *facts;
    Variables global;
    Stage *stages;
    size_t stage_count;
    /* Judges the stage or image that a step of @stage takes files from. Gives its literal name, or
     * NULL with the verdict set. */
    const char *(*judge_source)(struct Containerfile *file, const Stage *stage, const char *text,
                                int line);
} Containerfile;

/* Judges a step, applies it to the stage's variables, and adds it to its steps. */
bool steps_judge(Containerfile *file, Stage *stage, const Instruction *step);
/* An ONBUILD instruction of a base image. The engine runs it as it stands. */
bool steps_judge_trigger(Containerfile *file, Stage *stage, const char *text);
/* Applies an ARG to @variables. */
bool steps_declare(Containerfile *file, const Variables *variables, const Instruction *step);
/* variables_expand, with a refusal for NULL. */
const char *steps_expand(Containerfile *file, const Variables *variables, const char *word,
                         int line);
