#include "gateway/handlers/steps/upload.h"

#include "gateway/archives/upload.h"

static int read_upload(void *exchange, Bytes *piece) {
    return exchange_read_upload(exchange, piece);
}

ArchiveSource upload_source(Exchange *exchange) {
    return (ArchiveSource){read_upload, exchange};
}

bool upload_forward(Exchange *exchange, const char *mode, Reply *reply) {
    SCOPED(upload_close) Upload upload = {0};
    if (!upload_open(&upload, &exchange->context, upload_source(exchange), mode, false) ||
        !exchange_send_head(exchange, HTTP_CHUNKED))
        return false;
    while (upload_send(&upload, exchange->call))
        continue;
    return upload_await_reply(&exchange->context, exchange->call, reply);
}

bool upload_forward_spool(Exchange *exchange, Spool *spool, Reply *reply) {
    if (!spool_finish(spool) || !exchange_send_head(exchange, spool->size))
        return false;
    /* An engine that stops reading has usually said why. */
    for (FilePiece piece;
         spool_next(spool, &piece) && call_write_file(exchange->call, &piece) == 0;)
        continue;
    spool_close(spool);
    return exchange_await_head(exchange, reply);
}
