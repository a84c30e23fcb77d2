/* The keeper: a child process that is forked before the daemon confines itself, and does for it the
 * few things that confinement rules out. Calls to it run in a task, and give up after 10 seconds.
 * Errors are negative errno. */
#pragma once

#include "common/base/lists.h"
#include "gateway/state/keeper_process.h"

#include <sys/types.h>

typedef struct Keeper Keeper;

/* These change the entry @name of the open @directory, in a writable root. They ask the keeper only
 * if the daemon itself may not, as in a root that a reload has added. They never follow a link or
 * replace anything. @keeper may be NULL. */
int keeper_make_directory(Keeper *keeper, int directory, const char *name, mode_t mode);
int keeper_make_file(Keeper *keeper, int directory, const char *name, const char *content,
                     mode_t mode);
int keeper_remove(Keeper *keeper, int directory, const char *name, int flags); /* as unlinkat */

/* Forks: call it before any thread or the loop starts. NULL, with errno set, on failure. */
Keeper *keeper_start(const KeeperSetup *setup);
/* Waits for it to end the services and remove the pid file. */
void keeper_stop(Keeper *keeper);
/* The writable roots: the keeper changes nothing outside them, and runs no program from inside
 * them. It does not wait: they are sent before the next call. */
void keeper_set_roots(Keeper *keeper, const Strings *roots);
/* Starts the engine's service, as Podman needs, unless it runs. -ENOENT if it is not installed. */
int keeper_start_service(Keeper *keeper, EngineKind kind);
bool keeper_service_runs(Keeper *keeper, EngineKind kind);
