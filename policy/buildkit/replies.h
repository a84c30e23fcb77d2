/* The few replies of BuildKit that the gateway reads or writes. Messages come in without their
 * prefix, and frames go out with it. */
#pragma once

#include "policy/buildkit/message.h"

#include <time.h>

/* An event of the build history as the client may see it, with the digests of its record's blobs.
 * False if it is not about a build of @project. */
bool replies_show_event(Arena *arena, const Project *project, Bytes message, Bytes *frame,
                        Strings *blobs);
/* Reads the reply to a build: gives its image's ID, or NULL if it made none. *@frame is the reply
 * as if the engine had set @tags. */
const char *replies_name_image(Arena *arena, Bytes message, const Strings *tags, Bytes *frame);
/* A finished step called @text, for the progress display of @build. */
Bytes replies_progress_note(Arena *arena, const char *build, const char *text, struct timespec now);
