/* A client's archive of files, passed through the tar helper to the engine: for a copy, an import
 * or a volume import. In a task; a call that returns false has set the verdict. */
#pragma once

#include "gateway/archives/spool.h"

typedef struct {
    Spool spool; /* if the archive is taken in whole; else the members below are used */
    ArchiveSource source;
    TarHelper helper;
    Socket *output;
    TaskGroup feeder;
    bool closing;
} Upload;

/* Returns once there is something to send, or with @whole once the client has sent it all. So take
 * locks only afterwards. `SCOPED(upload_close) Upload upload = {0};` */
bool upload_open(Upload *upload, Context *context, ArchiveSource source, const char *mode,
                 bool whole);
/* Sends the next piece. False at the end, after a failure, or once the engine has stopped reading,
 * which it usually explains in its reply. */
bool upload_send(Upload *upload, Call *call);
/* Closing may wait for the client's next piece. */
void upload_close(Upload *upload);

/* Ends the upload on @call and reads the whole reply, also when the client has gone. After a
 * verdict the upload is cut off, so that the engine cannot take it for complete. */
bool upload_await_reply(Context *context, Call *call, Reply *reply);
