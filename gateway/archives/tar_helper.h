/* One run of the tar helper: see gateway/tar/protocol.h. In a task; a call that returns false has
 * set the verdict. */
#pragma once

#include "backends/engine/context.h"

typedef struct TarHelpers {
    char *path; /* NULL if the program is missing */
    size_t running;
} TarHelpers;

typedef struct {
    Context *context; /* NULL until it is started */
    Rule rule;        /* of its refusals */
    struct Process *process;
    Socket *control, *input;
} TarHelper;

/* Where the program is, or NULL. Called at start-up; the caller frees it. */
char *tar_helper_find(void);

/* It writes to the descriptor @output, which stays the caller's. tar_helper_close must follow. */
bool tar_helper_start(TarHelper *helper, Context *context, Rule rule, const char *mode,
                      const Strings *names, int output);
/* A socket pair: our end, and a blocking one for the helper. Returns 0 or negative errno. */
int tar_helper_open_pair(Socket **ours, int *theirs);
/* Always false: the verdict for a negative errno on the way to starting it. */
bool tar_helper_cannot_start(Context *context, int error);

/* The helper's next string, or NULL. */
const char *tar_helper_read(TarHelper *helper);
/* Reads TAR_DONE, or sets the verdict from the failure that the helper reports instead. */
bool tar_helper_read_done(TarHelper *helper);
/* Reads the helper's answer to TAR_FINISH. What it left out of the archive becomes a warning. */
bool tar_helper_read_note(TarHelper *helper);
/* Always false: the verdict for a helper that has gone. */
bool tar_helper_ended_early(TarHelper *helper);
/* Sends one string. A failure shows at the next read. */
void tar_helper_send(TarHelper *helper, const char *text);
void tar_helper_kill(TarHelper *helper);
/* Also accepts a helper that was never started. */
void tar_helper_close(TarHelper *helper);
