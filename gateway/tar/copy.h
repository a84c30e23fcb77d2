/* Copying a tar archive, entry by entry. A failure is reported to the daemon and ends the program.
 */
#pragma once

#include "common/base/arena.h"

#include <archive.h>

typedef struct {
    bool image, extract, for_host;
    char **names;
    size_t name_count;
    struct Kept *kept; /* the newest first */
    size_t spare_count;

    Arena arena;
    void *special; /* a tsearch tree: the paths of entries that are no file or directory */
    void *devices; /* likewise: those that were left out */
    size_t devices_dropped, rights_dropped;
    bool begun; /* the output */
    struct archive *input, *output;
} ArchiveCopy;

void copy_open(ArchiveCopy *copy);
void copy_entries(ArchiveCopy *copy);
/* The text of a named file, or NULL. In a context it may be a link to another Containerfile. */
const char *copy_content(ArchiveCopy *copy, const char *path);
bool copy_is_plain(const ArchiveCopy *copy, const char *path);
void copy_append(ArchiveCopy *copy, const char *name, const char *content);
/* Ends the archive, and gives the note for the daemon. */
const char *copy_finish(ArchiveCopy *copy);

/* Sends one string to the daemon. */
void copy_send(const char *text);
_Noreturn void copy_fail(int status, const char *format, ...) FORMAT(2, 3);
