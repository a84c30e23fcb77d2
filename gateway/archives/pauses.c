#include "gateway/archives/pauses.h"

#include "backends/engine/call.h"
#include "backends/engine/objects.h"
#include "common/base/path.h"
#include "common/system/files.h"
#include "common/system/log.h"
#include "gateway/mounts/mounts.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Gateway *gateway;
    Engine *engine;
    const Strings *ids;
    size_t next;
    Arena *arena;
    Strings *paused; /* NULL to unpause */
} Batch;

static const char *directory_of(const Gateway *gateway, Arena *arena) {
    return path_join(arena, gateway->state_directory, "paused");
}

static int post(const Batch *batch, Arena *arena, const char *id, const char *action) {
    return engine_post(batch->engine, arena, arena_format(arena, "/containers/%s/%s", id, action),
                       NULL);
}

static void pause_one(const Batch *batch, Arena *arena, const char *id) {
    const char *directory = directory_of(batch->gateway, arena);
    const char *record = path_join(arena, directory, id);
    mkdir(directory, 0700);
    /* If the record cannot be made, the pause goes ahead: a full disk is when people need to copy
     * files out. */
    SCOPED(file_close) int fd = open(record, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int status = post(batch, arena, id, "pause");
    if (status == 204)
        strings_add(batch->arena, batch->paused, id);
    else if (status > 0)
        unlink(record);
}

static bool is_paused(const Batch *batch, Arena *arena, const char *id) {
    Json *inspect = NULL;
    int status = engine_ask(batch->engine, arena, "GET",
                            arena_format(arena, "/containers/%s/json", id), NULL, &inspect);
    return status == 200 ? json_is_true(JSON_AT(inspect, "State", "Paused")) : status != 404;
}

static void unpause_one(const Batch *batch, Arena *arena, const char *id) {
    if (mounts_keep_paused(batch->gateway, batch->engine, id) ||
        post(batch, arena, id, "unpause") == 204 || !is_paused(batch, arena, id))
        unlink(path_join(arena, directory_of(batch->gateway, arena), id));
    else
        log_say(LOG_WARNING, "container %.12s was paused for a copy, and cannot be unpaused", id);
}

static void work(void *data) {
    Batch *batch = data;
    while (batch->next < batch->ids->count) {
        SCOPED(arena_deinit) Arena arena = {0};
        const char *id = batch->ids->items[batch->next++];
        (batch->paused ? pause_one : unpause_one)(batch, &arena, id);
    }
}

static void run(Batch *batch) {
    TaskGroup workers = {0};
    for (size_t i = 1; i < batch->ids->count && i < ENGINE_POOL_MAX; i++)
        (void)task_group_start(&workers, work, batch);
    work(batch);
    task_group_wait(&workers);
}

bool pauses_begin(Gateway *gateway, Engine *engine, Arena *arena, const Strings *ids,
                  Strings *paused) {
    size_t before = paused->count;
    run(&(Batch){gateway, engine, ids, .arena = arena, .paused = paused});
    return paused->count - before == ids->count;
}

void pauses_end(Gateway *gateway, Engine *engine, const Strings *ids) {
    run(&(Batch){gateway, engine, ids});
}

Strings pauses_recorded(const Gateway *gateway, Arena *arena) {
    Strings ids = {0};
    DIR *listing = opendir(directory_of(gateway, arena));
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (is_full_id(entry->d_name))
            strings_add(arena, &ids, arena_copy(arena, entry->d_name));
    if (listing)
        closedir(listing);
    return ids;
}
