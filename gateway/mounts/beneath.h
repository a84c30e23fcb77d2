/* Looks at clean absolute paths without following any link on the way. */
#pragma once

#include "policy/mounts/plan.h"

#include <dirent.h>
#include <sys/stat.h>

/* Opens the directory that holds @path, for use with the *at calls, or returns negative errno:
 * -ELOOP where a link is in the way. */
int beneath_open_parent(const char *path);
Shape beneath_shape(const char *path);
/* The shape of an @entry that was just read from @listing. */
Shape beneath_entry_shape(DIR *listing, const struct dirent *entry);
/* Opens a regular file. Returns the descriptor or negative errno. */
int beneath_open_file(const char *path, int flags);
/* Whether this is what the sandbox puts in place of an absent protected path: an empty file that
 * nobody may write. */
bool beneath_is_sandbox_placeholder(const struct stat *status);
