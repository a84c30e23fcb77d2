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
/* Once no path uses @id. */
void notifier_remove(int notifier, int id);
/* Reports all that wait. It does not block. */
void notifier_read(int notifier, Notice *notice, void *data);
