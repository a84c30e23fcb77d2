#include "gateway/archives/spool.h"

#include "common/system/files.h"
#include "gateway/core/gateway.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 1024 * 1024
};

static int read_reply(void *call, Bytes *piece) {
    return http_read_body(&((Call *)call)->reader, piece, WAIT_FOREVER);
}

static int open_nameless_file(Context *context) {
    char *path = arena_format(context->arena, "%s/spool-XXXXXX", context->gateway->state_directory);
    if (context->arena->failed)
        return -ENOMEM;
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0 && unlink(path) == 0)
        return file;
    int error = -errno;
    file_close(&file);
    return error;
}

/* If the helper stops reading, the rest is read and dropped. A client takes in our reply only once
 * it has sent everything. */
static bool feed(ArchiveSource source, Socket *input) {
    Bytes piece;
    int result = 0;
    for (bool wanted = true; (result = source.read(source.data, &piece)) > 0;)
        wanted = wanted && socket_write(input, &piece, 1, WAIT_FOREVER) == 0;
    return result == 0;
}

bool spool_fill(Spool *spool, Context *context, Rule rule, const char *mode, const Strings *names,
                ArchiveSource source) {
    TarHelper *helper = &spool->helper;
    *spool = (Spool){.file = open_nameless_file(context)};
    if (spool->file < 0)
        return tar_helper_cannot_start(context, spool->file);
    if (!tar_helper_start(helper, context, rule, mode, names, spool->file) ||
        !feed(source, helper->input))
        return false;
    socket_end(helper->input);
    if (!tar_helper_read_done(helper))
        return false;
    for (size_t i = 0; i < names->count; i++) {
        const char *word = tar_helper_read(helper);
        if (!word ||
            (text_equals(word, TAR_PRESENT) && !(spool->contents[i] = tar_helper_read(helper))))
            return tar_helper_ended_early(helper);
    }
    return true;
}

bool spool_take(Spool *spool, Context *context, Call *call) {
    return (spool_fill(spool, context, RULE_ARCHIVE, TAR_MODE_FILES, &(Strings){0},
                       (ArchiveSource){read_reply, call}) &&
            spool_finish(spool)) ||
           context_engine_failed(context, -EPIPE);
}

const char *spool_extract(Context *context, Call *call, const char *name) {
    SCOPED(spool_close) Spool spool = {0};
    return spool_fill(&spool, context, RULE_CONTAINERFILE, TAR_MODE_EXTRACT, &(Strings){&name, 1},
                      (ArchiveSource){read_reply, call})
               ? spool.contents[0]
               : NULL;
}

bool spool_require_plain(Spool *spool, const char *path) {
    TarHelper *helper = &spool->helper;
    tar_helper_send(helper, TAR_IS_PLAIN);
    tar_helper_send(helper, path);
    const char *word = tar_helper_read(helper);
    if (!word)
        return tar_helper_ended_early(helper);
    return text_equals(word, TAR_PRESENT) ||
           judge_refuse(&helper->context->judge, helper->rule,
                        "%s is a link or behind one, which Podman would follow on the host; put a "
                        "copy in its place",
                        path);
}

bool spool_append(Spool *spool, const char *name, const char *content) {
    TarHelper *helper = &spool->helper;
    if (helper->context->arena->failed)
        return context_engine_failed(helper->context, -ENOMEM);
    tar_helper_send(helper, TAR_APPEND);
    tar_helper_send(helper, name);
    tar_helper_send(helper, content);
    return true;
}

bool spool_finish(Spool *spool) {
    Context *context = spool->helper.context;
    struct stat status;
    tar_helper_send(&spool->helper, TAR_FINISH);
    if (!tar_helper_read_note(&spool->helper))
        return false;
    if (fstat(spool->file, &status) < 0)
        return tar_helper_cannot_start(context, -errno);
    spool->size = status.st_size;
    return true;
}

bool spool_next(Spool *spool, FilePiece *piece) {
    off_t left = spool->size - spool->offset;
    *piece = (FilePiece){spool->file, spool->offset, left < PIECE_SIZE ? (size_t)left : PIECE_SIZE};
    spool->offset += (off_t)piece->length;
    return left > 0;
}

void spool_close(Spool *spool) {
    if (!spool->helper.context)
        return;
    tar_helper_close(&spool->helper);
    file_close(&spool->file);
    *spool = (Spool){0};
}
