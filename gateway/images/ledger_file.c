#include "gateway/images/ledger_file.h"

#include "common/system/files.h"
#include "common/system/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

enum {
    LEDGER_SIZE_MAX = 64 * 1024 * 1024
};

int ledger_file_open(LedgerFile *file, const char *directory) {
    SCOPED(arena_deinit) Arena scratch = {0};
    file->path = strdup(arena_format(&scratch, "%s/images.json", directory));
    if (!file->path || scratch.failed)
        return -ENOMEM;
    Bytes text = {"", 0};
    int error = file_read(&scratch, AT_FDCWD, file->path, O_NOFOLLOW, LEDGER_SIZE_MAX, &text);
    LedgerState state = ledger_parse(&file->arena, text, &file->ledger);
    if (file->arena.failed)
        return -ENOMEM;
    if (state == LEDGER_READ || error == -ENOENT)
        return 0;

    const char *aside = arena_format(&scratch, "%s.damaged", file->path);
    file->keep_file = error || state == LEDGER_NEWER || rename(file->path, aside) < 0;
    log_say(LOG_WARNING, "the image ledger %s %s; tags made earlier now count as the user's",
            file->path,
            error ? arena_format(&scratch, "cannot be read (%s)", strerror(-error))
            : state == LEDGER_NEWER ? "is from a later release, and is left as it is"
                                    : "is damaged, and is kept as images.json.damaged");
    return 0;
}

void ledger_file_put(LedgerFile *file, EngineKind engine, LedgerSection section, const char *key,
                     const Json *value) {
    if (ledger_put(&file->arena, file->ledger, engine, section, key, value))
        file->unsaved = true;
}

typedef struct {
    const char *path;
    Bytes content;
    int error;
} Write;

static void write_out(void *data) {
    Write *write = data;
    write->error = file_replace_synced(AT_FDCWD, write->path, write->content, 0600);
}

/* Parses the encoded ledger into a new arena. That frees the memory of replaced entries, and checks
 * what is about to be written. */
static bool compact(LedgerFile *file, Bytes text) {
    Arena fresh = {0};
    Json *ledger = NULL;
    if (ledger_parse(&fresh, text, &ledger) != LEDGER_READ || fresh.failed) {
        arena_deinit(&fresh);
        return false;
    }
    arena_deinit(&file->arena);
    file->arena = fresh;
    file->ledger = ledger;
    return true;
}

void ledger_file_save(LedgerFile *file) {
    SCOPED(task_unlock) TaskLock *held = task_lock(&file->writing);
    if (!file->unsaved)
        return;
    SCOPED(arena_deinit) Arena scratch = {0};
    Text text = {.arena = &scratch};
    json_write_pretty(&text, file->ledger);
    Write write = {.path = file->path, .content = text_bytes(&text), .error = -ENOMEM};
    if (!scratch.failed && compact(file, write.content)) {
        file->unsaved = false;
        if (file->keep_file)
            return;
        task_offload(write_out, &write);
    }
    if (!write.error)
        return;
    file->unsaved = true;
    log_say(LOG_WARNING, "cannot write the image ledger %s (%s); it is kept in memory meanwhile",
            file->path, strerror(-write.error));
}
