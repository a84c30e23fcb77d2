/* One run of the tar helper: see gateway/tar/protocol.h. In a task; a call that returns false has
 * set the verdict. */
#pragma once

#include "gateway/relay/exchange.h"

typedef struct {
    Exchange *exchange; /* NULL until it is started */
    Rule rule;          /* of its refusals */
    struct Process *process;
    Socket *control, *input;
} Helper;

/* Where the program is, or NULL. Called at start-up; the caller frees it. */
char *helper_find(void);

/* It writes to the descriptor @output, which stays the caller's. helper_close must follow. */
bool helper_start(Helper *helper, Exchange *exchange, Rule rule, const char *mode,
                  const Strings *names, int output);
/* A socket pair: our end, and a blocking one for the helper. Returns 0 or negative errno. */
int helper_open_pair(Socket **ours, int *theirs);
/* Always false: the verdict for a negative errno on the way to starting it. */
bool helper_cannot_start(Exchange *exchange, int error);

/* Its next string, or NULL. */
const char *helper_hear(Helper *helper);
/* TAR_DONE, or the failure that it reports instead. */
bool helper_hear_done(Helper *helper);
/* Its answer to TAR_FINISH. What it left out becomes a warning. */
bool helper_hear_finished(Helper *helper);
/* Always false. */
bool helper_broke_off(Helper *helper);
/* A failure shows when the helper is next heard. */
void helper_tell(Helper *helper, const char *text);
void helper_kill(Helper *helper);
/* Takes a zeroed one too. */
void helper_close(Helper *helper);
