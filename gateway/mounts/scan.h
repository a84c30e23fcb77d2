/* Finds the protected and hidden paths below a directory. A directory is read once, and again only
 * when it has changed: so a later scan costs at most one stat for each directory, however many
 * files they hold, and none for those that `Changes` vouches for. */
#pragma once

#include "gateway/mounts/sensitive.h"

typedef struct Scanner Scanner;

Scanner *scanner_new(void);
void scanner_free(Scanner *scanner);
/* In a task: prepends the sensitive paths below @top to *@found. Returns 0 or negative errno. A
 * directory that cannot be read, and may hold one, is listed with SHAPE_UNREADABLE; that may be
 * @top itself. */
int scanner_scan(Scanner *scanner, Arena *arena, const Sensitive *sensitive, const char *top,
                 SensitivePath **found);
