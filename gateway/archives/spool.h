/* An archive, held in a nameless file while it is judged. The tar helper does the reading and
 * writing. In a task; a call that returns false has set the verdict. */
#pragma once

#include "backends/engine/call.h"
#include "gateway/archives/tar_helper.h"
#include "gateway/tar/protocol.h"

/* `read` returns 1 with a piece of an archive, 0 at its end, or a negative number. */
typedef struct {
    int (*read)(void *data, Bytes *piece);
    void *data;
} ArchiveSource;

typedef struct {
    TarHelper helper;
    const char *contents[TAR_NAMES_MAX]; /* of the named files; NULL for one that is absent */
    int file;
    off_t size, offset;
} Spool;

/* Takes the whole upload: `SCOPED(spool_close) Spool spool = {0};`. @rule names its refusals. */
bool spool_fill(Spool *spool, Context *context, Rule rule, const char *mode, const Strings *names,
                ArchiveSource source);
/* Refuses if a part of @path is a link. */
bool spool_require_plain(Spool *spool, const char *path);
bool spool_append(Spool *spool, const char *name, const char *content);
/* Ends the archive. spool_next then gives each piece of it, and is false at its end. */
bool spool_finish(Spool *spool);
bool spool_next(Spool *spool, FilePiece *piece);
void spool_close(Spool *spool);

/* Takes the body of the engine's reply on @call, ready for spool_next. */
bool spool_take(Spool *spool, Context *context, Call *call);
/* One small file from the body of that reply. NULL if it is absent, or with the verdict set. */
const char *spool_extract(Context *context, Call *call, const char *name);
