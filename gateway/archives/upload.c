#include "gateway/archives/upload.h"

#include "common/system/files.h"

/* This runs in a task of its own, since the helper stops reading while its output is not read. */
static void feed(void *data) {
    Upload *upload = data;
    TarHelper *helper = &upload->helper;
    Bytes piece;
    int result = 0;
    while (!upload->closing && (result = upload->source.read(upload->source.data, &piece)) > 0 &&
           socket_write(helper->input, &piece, 1, WAIT_FOREVER) == 0)
        continue;
    /* The helper would take an upload that breaks off between two entries for a whole one. */
    if (result < 0)
        tar_helper_kill(helper);
    socket_end(helper->input);
}

static int fill(Upload *upload) {
    TarHelper *helper = &upload->helper;
    ssize_t count = socket_fill(upload->output, WAIT_FOREVER);
    if (count < 0)
        tar_helper_cannot_start(helper->context, (int)count);
    if (count)
        return count > 0 ? 1 : -1;
    return tar_helper_read_done(helper) && tar_helper_read_note(helper) ? 0 : -1;
}

bool upload_open(Upload *upload, Context *context, ArchiveSource source, const char *mode,
                 bool whole) {
    if (whole)
        return spool_fill(&upload->spool, context, RULE_ARCHIVE, mode, &(Strings){0}, source) &&
               spool_finish(&upload->spool);
    upload->source = source;
    int output = -1, error = tar_helper_open_pair(&upload->output, &output);
    bool started = error ? tar_helper_cannot_start(context, error)
                         : tar_helper_start(&upload->helper, context, RULE_ARCHIVE, mode,
                                            &(Strings){0}, output);
    file_close(&output);
    if (!started)
        return false;
    tar_helper_send(&upload->helper, TAR_FINISH);
    if ((error = task_group_start(&upload->feeder, feed, upload)))
        return tar_helper_cannot_start(context, error);
    return fill(upload) > 0 || tar_helper_ended_early(&upload->helper);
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
    tar_helper_kill(&upload->helper);
    task_group_wait(&upload->feeder);
    spool_close(&upload->spool);
    tar_helper_close(&upload->helper);
    socket_close(upload->output);
    *upload = (Upload){0};
}

bool upload_await_reply(Context *context, Call *call, Reply *reply) {
    call->upload_cut |= context->judge.verdict.status != 0;
    int error = call_read_head(call, context->arena, reply);
    if (!error)
        error = call_read_rest(call, context->arena, reply);
    return !context->judge.verdict.status && (!error || context_engine_failed(context, error));
}
