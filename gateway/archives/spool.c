#include "gateway/archives/spool.h"

#include "common/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 1024 * 1024
};

static int open_nameless_file(Exchange *exchange) {
    char *path =
        arena_format(exchange->arena, "%s/spool-XXXXXX", exchange->gateway->state_directory);
    if (exchange->arena->failed)
        return -ENOMEM;
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0 && unlink(path) == 0)
        return file;
    int error = -errno;
    file_close(&file);
    return error;
}

/* A helper that stops reading has said why; the client hears that once it has sent the rest. */
static bool feed(SpoolSource *source, void *data, Socket *input) {
    Bytes piece;
    int result = 0;
    for (bool wanted = true; (result = source(data, &piece)) > 0;)
        wanted = wanted && socket_write(input, &piece, 1, WAIT_FOREVER) == 0;
    return result == 0;
}

static bool run_helper(Spool *spool, Exchange *exchange, Rule rule, const char *mode,
                       const Strings *names, SpoolSource *source, void *data) {
    Helper *helper = &spool->helper;
    *spool = (Spool){.file = open_nameless_file(exchange)};
    if (spool->file < 0)
        return helper_cannot_start(exchange, spool->file);
    if (!helper_start(helper, exchange, rule, mode, names, spool->file) ||
        !feed(source, data, helper->input))
        return false;
    socket_end(helper->input);
    if (!helper_hear_done(helper))
        return false;
    for (size_t i = 0; i < names->count; i++) {
        const char *word = helper_hear(helper);
        if (!word ||
            (text_equals(word, TAR_PRESENT) && !(spool->contents[i] = helper_hear(helper))))
            return helper_broke_off(helper);
    }
    return true;
}

static int read_upload(void *exchange, Bytes *piece) {
    return exchange_read_upload(exchange, piece);
}

bool spool_fill(Spool *spool, Exchange *exchange, Rule rule, const char *mode,
                const Strings *names) {
    return run_helper(spool, exchange, rule, mode, names, read_upload, exchange);
}

bool spool_take(Spool *spool, Exchange *exchange, SpoolSource *source, void *data) {
    return (run_helper(spool, exchange, RULE_ARCHIVE, TAR_MODE_FILES, &(Strings){0}, source,
                       data) &&
            spool_finish(spool)) ||
           exchange_engine_failed(exchange, -EPIPE);
}

const char *spool_extract(Exchange *exchange, SpoolSource *source, void *data, const char *name) {
    SCOPED(spool_close) Spool spool = {0};
    return run_helper(&spool, exchange, RULE_CONTAINERFILE, TAR_MODE_EXTRACT, &(Strings){&name, 1},
                      source, data)
               ? spool.contents[0]
               : NULL;
}

bool spool_require_plain(Spool *spool, const char *path) {
    Helper *helper = &spool->helper;
    helper_tell(helper, TAR_IS_PLAIN);
    helper_tell(helper, path);
    const char *word = helper_hear(helper);
    if (!word)
        return helper_broke_off(helper);
    return text_equals(word, TAR_PRESENT) ||
           judge_refuse(&helper->exchange->judge, helper->rule,
                        "%s is a link or behind one, which Podman would follow on the host; put a "
                        "copy in its place",
                        path);
}

bool spool_append(Spool *spool, const char *name, const char *content) {
    Helper *helper = &spool->helper;
    if (helper->exchange->arena->failed)
        return exchange_engine_failed(helper->exchange, -ENOMEM);
    helper_tell(helper, TAR_APPEND);
    helper_tell(helper, name);
    helper_tell(helper, content);
    return true;
}

bool spool_finish(Spool *spool) {
    Exchange *exchange = spool->helper.exchange;
    struct stat status;
    helper_tell(&spool->helper, TAR_FINISH);
    if (!helper_hear_finished(&spool->helper))
        return false;
    if (fstat(spool->file, &status) < 0)
        return helper_cannot_start(exchange, -errno);
    spool->size = status.st_size;
    return true;
}

bool spool_next(Spool *spool, FilePiece *piece) {
    off_t left = spool->size - spool->offset;
    *piece = (FilePiece){spool->file, spool->offset, left < PIECE_SIZE ? (size_t)left : PIECE_SIZE};
    spool->offset += (off_t)piece->length;
    return left > 0;
}

bool spool_forward(Spool *spool, Reply *reply) {
    Exchange *exchange = spool->helper.exchange;
    if (!spool_finish(spool) || !exchange_send_head(exchange, spool->size))
        return false;
    /* An engine that stops reading has usually said why. */
    for (FilePiece piece;
         spool_next(spool, &piece) && call_write_file(exchange->call, &piece) == 0;)
        continue;
    spool_close(spool);
    return exchange_await_head(exchange, reply);
}

void spool_close(Spool *spool) {
    if (!spool->helper.exchange)
        return;
    helper_close(&spool->helper);
    file_close(&spool->file);
    *spool = (Spool){0};
}
