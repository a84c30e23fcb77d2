#include "gateway/archives/upload.h"

#include "common/system/files.h"

/* A task of its own, since the helper stops reading while its output waits. */
static void feed(void *data) {
    Upload *upload = data;
    Helper *helper = &upload->helper;
    Bytes piece;
    int result = 0;
    while (!upload->closing && (result = exchange_read_upload(helper->exchange, &piece)) > 0 &&
           socket_write(helper->input, &piece, 1, WAIT_FOREVER) == 0)
        continue;
    /* It would take a broken upload that ends between two entries for a whole one. */
    if (result < 0)
        helper_kill(helper);
    socket_end(helper->input);
}

static int fill(Upload *upload) {
    Helper *helper = &upload->helper;
    ssize_t count = socket_fill(upload->output, WAIT_FOREVER);
    if (count < 0)
        helper_cannot_start(helper->exchange, (int)count);
    if (count)
        return count > 0 ? 1 : -1;
    return helper_hear_done(helper) && helper_hear_finished(helper) ? 0 : -1;
}

bool upload_open(Upload *upload, Exchange *exchange, const char *mode, bool whole) {
    if (whole)
        return spool_fill(&upload->spool, exchange, RULE_ARCHIVE, mode, &(Strings){0}) &&
               spool_finish(&upload->spool);
    int output = -1, error = helper_open_pair(&upload->output, &output);
    bool started =
        error ? helper_cannot_start(exchange, error)
              : helper_start(&upload->helper, exchange, RULE_ARCHIVE, mode, &(Strings){0}, output);
    file_close(&output);
    if (!started)
        return false;
    helper_tell(&upload->helper, TAR_FINISH);
    if ((error = task_group_start(&upload->feeder, feed, upload)))
        return helper_cannot_start(exchange, error);
    return fill(upload) > 0 || helper_broke_off(&upload->helper);
}

bool upload_send(Upload *upload, Call *call) {
    FilePiece spooled;
    if (!upload->output)
        return spool_next(&upload->spool, &spooled) && call_write_file(call, &spooled) == 0;
    if (!socket_input(upload->output).length && fill(upload) <= 0)
        return false;
    Bytes piece = socket_input(upload->output);
    int error = call_write(call, piece);
    socket_consume(upload->output, piece.length);
    return !error;
}

void upload_close(Upload *upload) {
    upload->closing = true;
    helper_kill(&upload->helper);
    task_group_wait(&upload->feeder);
    spool_close(&upload->spool);
    helper_close(&upload->helper);
    socket_close(upload->output);
    *upload = (Upload){0};
}

bool upload_await_reply(Exchange *exchange, Call *call, Reply *reply) {
    call->upload_cut |= exchange->judge.verdict.status != 0;
    int error = call_read_head(call, exchange->arena, reply);
    if (!error)
        error = call_read_rest(call, exchange->arena, reply);
    return !exchange->judge.verdict.status && (!error || exchange_engine_failed(exchange, error));
}

bool upload_forward(Exchange *exchange, const char *mode, Reply *reply) {
    SCOPED(upload_close) Upload upload = {0};
    if (!upload_open(&upload, exchange, mode, false) || !exchange_send_head(exchange, HTTP_CHUNKED))
        return false;
    while (upload_send(&upload, exchange->call))
        continue;
    return upload_await_reply(exchange, exchange->call, reply);
}
