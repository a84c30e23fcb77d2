/* The tags that loading an image archive would set. */
#pragma once

#include "common/base/json.h"
#include "policy/judge.h"

#define ARCHIVE_MANIFEST "manifest.json"
#define ARCHIVE_INDEX "index.json"

typedef struct ArchiveName {
    const char *text;
    const char *id; /* the image that the archive claims it for, unverified; may be NULL */
    Json *holder, *node;
    struct ArchiveName *next;
} ArchiveName;

typedef struct {
    Json *manifest, *index; /* to be written afresh; either may be NULL */
    ArchiveName *names;
} ArchiveNames;

/* Takes the text of the two files; either may be NULL. */
bool archive_names_read(Judge *judge, const char *manifest, const char *index,
                        ArchiveNames *archive);
/* Takes a name out of its file. */
void archive_names_drop(ArchiveName *name);
