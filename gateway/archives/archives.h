/* Archives on their way into an engine, and what makes Docker's copies safe to run.
 *
 * helper runs the tar helper; upload and spool pass an archive through it; freeze pauses
 * containers for a copy; freezer and health keep other requests from undoing or seeing that. */
#pragma once

#include "gateway/gateway.h"

typedef struct Archives {
    char *helper_path; /* NULL if it is missing */
    size_t helpers;    /* that run */
    struct Freezer *freezer;
} Archives;

int archives_open(Gateway *gateway);
