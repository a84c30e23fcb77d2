/* A client's tar upload, held in a nameless file while it is judged. The tar helper does the
 * reading and writing. In a task; a call that returns false has set the verdict. */
#pragma once

#include "gateway/archives/helper.h"
#include "gateway/tar/protocol.h"

typedef struct {
    Helper helper;
    const char *contents[TAR_NAMES_MAX]; /* of the named files; NULL for one that is absent */
    int file;
    off_t size, offset;
} Spool;

/* Takes the whole upload: `SCOPED(spool_close) Spool spool = {0};`. @rule names its refusals. */
bool spool_fill(Spool *spool, Exchange *exchange, Rule rule, const char *mode,
                const Strings *names);
/* Refuses if a part of @path is a link. */
bool spool_require_plain(Spool *spool, const char *path);
bool spool_append(Spool *spool, const char *name, const char *content);
/* Ends the archive. spool_next then gives each piece of it, and is false at its end. */
bool spool_finish(Spool *spool);
bool spool_next(Spool *spool, FilePiece *piece);
/* Ends the archive, forwards the request with it as its body, and reads the reply's head. */
bool spool_forward(Spool *spool, Reply *reply);
void spool_close(Spool *spool);

/* Returns 1 with a piece of an archive, 0 at its end, or a negative number. */
typedef int SpoolSource(void *data, Bytes *piece);
/* Takes a whole archive from the engine, ready for spool_next. */
bool spool_take(Spool *spool, Exchange *exchange, SpoolSource *source, void *data);
/* One small file of an archive that is not kept. NULL if it is absent, or with the verdict set. */
const char *spool_extract(Exchange *exchange, SpoolSource *source, void *data, const char *name);
