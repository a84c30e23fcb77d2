/* Orders requests and copies. A request that could let a container run, or that fails on a paused
 * one, first waits for the copies that have that container paused. Once it is admitted, new copies
 * wait for it. In a task. */
#pragma once

#include "backends/engine/context.h"
#include "policy/fields/findings.h"

typedef enum {
    ADMISSION_CONTAINER,
    ADMISSION_EXEC,  /* in a container that was not looked up */
    ADMISSION_CREATE /* Docker fills its empty volumes from the image */
} AdmissionKind;

/* `SCOPED(admission_end) Admission admission = {0};` */
typedef struct Admission {
    struct Freezer *freezer; /* NULL while no copy has to wait for it */
    AdmissionKind kind;
    const char *id; /* ADMISSION_CONTAINER */
    unsigned joins_before;
    struct Admission *next;
} Admission;

void admission_for_container(Admission *admission, const Context *context, const char *id);
bool admission_for_exec(Admission *admission, Context *context, const char *id);
/* For a container create whose references are resolved. */
bool admission_for_create(Admission *admission, Context *context, const Findings *findings);
/* After that create: @id is the new container, and is in the cache of known IDs. */
void admission_note_created(const Admission *admission, const Context *context,
                            const Findings *findings, const char *id);
void admission_end(Admission *admission);
