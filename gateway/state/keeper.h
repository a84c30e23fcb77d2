/* The keeper: a child process that is forked before the daemon confines itself, and does for it
 * the few things that confinement rules out. Errors are negative errno. */
#pragma once

#include "policy/base/lists.h"

#include <sys/types.h>

typedef struct Keeper Keeper;

/* Changes to the entry @name of the open @directory, in a writable root. Confinement cannot be
 * widened, so in a root that a reload added, only these work. They never follow a link or replace
 * anything, and do not wait on the loop. @keeper may be NULL. */
int keeper_make_directory(Keeper *keeper, int directory, const char *name, mode_t mode);
int keeper_make_file(Keeper *keeper, int directory, const char *name, const char *content,
                     mode_t mode);
int keeper_remove(Keeper *keeper, int directory, const char *name, int flags); /* as unlinkat */
