/* Notices when a path, or a directory above it, is renamed, replaced, removed or made. A thread of
 * its own listens, so that a tripwire goes at once however busy the event loop is. */
#pragma once

#include "common/io/task.h"

typedef struct Watcher Watcher;
typedef struct Watch Watch;

/* @changed is called on the loop, not in a task, after any watch was touched. */
int watcher_open(TaskBody *changed, void *data, Watcher **out);
/* Stops the thread. Watches that are left stay valid, but hear of nothing by themselves. */
void watcher_stop(Watcher *watcher);

Watch *watch_new(Watcher *watcher);
void watch_free(Watch *watch);
/* Watches every component of @path, from the top down, as far as they exist. Above @root, those
 * that cannot be read are left out. Returns 0 or negative errno. */
int watch_add(Watch *watch, const char *path, const char *root);
/* From now on a touch unlinks @file, which is borrowed; so does an earlier one. NULL undoes it. */
void watch_set_tripwire(Watch *watch, const char *file);
/* A path that was touched at or above @path and strictly below @top, or NULL. With a NULL @path,
 * any. It takes in all that has happened up to this call. */
const char *watch_touched(Watch *watch, const char *path, const char *top);
