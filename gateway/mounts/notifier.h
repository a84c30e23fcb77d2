/* The kernel's notice that a name was removed, replaced or made: inotify or kqueue. */
#pragma once

#include <stdbool.h>

enum {
    NOTICE_ALL = -1 /* notices were lost */
};

/* @name is NULL if the notice is about everything with that @id. */
typedef void Notice(int id, const char *name, void *data);

/* A descriptor that polls as readable while notices wait, or negative errno. */
int notifier_open(void);
/* Returns an ID, which paths in one directory may share, or negative errno. */
int notifier_add(int notifier, const char *path, const char *parent);
/* The same for all entries of an open @directory, if every change to it is sure to be noticed. */
int notifier_add_local(int notifier, int directory);
/* How many directories one user may watch in that way. */
long notifier_limit(void);
/* Call it once no path uses @id. */
void notifier_remove(int notifier, int id);
/* Calls @notice for each waiting notice. It does not block. */
void notifier_read(int notifier, Notice *notice, void *data);
