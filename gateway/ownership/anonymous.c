
#include "gateway/ownership/anonymous.h"

#include "backends/engine/call.h"
#include "common/system/files.h"
#include "gateway/ownership/state.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    TIDY_AFTER = 256,
    KEEP_MISSING_SECONDS = 7 * 24 * 3600
};

static const char *directory_of(Arena *arena, const Gateway *gateway, const Engine *engine) {
    return arena_format(arena, "%s/volumes/%s", gateway->state_directory,
                        engine_kind_name(engine->traits.kind));
}

bool anonymous_is_own(const Gateway *gateway, const Engine *engine, const char *name) {
    if (!is_full_id(name))
        return false;
    /* On the stack: a failed allocation would make the volume pass for another's. */
    max_align_t storage[3 * PATH_MAX / sizeof(max_align_t)];
    SCOPED(arena_deinit) Arena arena;
    arena_init(&arena, storage, sizeof storage);
    const char *path = arena_format(&arena, "%s/%s", directory_of(&arena, gateway, engine), name);
    return !arena.failed && access(path, F_OK) == 0;
}

bool anonymous_record(Context *context, const char *name) {
    Arena *arena = context->arena;
    const char *directory = directory_of(arena, context->gateway, context->engine);
    const char *path = arena_format(arena, "%s/%s", directory, name);
    if (arena->failed)
        return judge_out_of_memory(&context->judge);
    mkdir(arena_format(arena, "%s/volumes", context->gateway->state_directory), 0700);
    mkdir(directory, 0700);
    SCOPED(file_close) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    known_add(known_of(context), OBJECT_VOLUME, name);
    context->gateway->objects->anonymous_added++;
    return fd >= 0 ||
           judge_fail(&context->judge, 500, "cannot record an anonymous volume in %s: %s",
                      directory, strerror(errno));
}

/* A record outlives its volume by a week, as the user may be trying out another engine of this
 * kind. */
void anonymous_tidy(Gateway *gateway, Engine *engine) {
    SCOPED(arena_deinit) Arena arena = {0};
    gateway->objects->anonymous_added = 0;
    DIR *directory = opendir(directory_of(&arena, gateway, engine));
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        SCOPED(arena_deinit) Arena scratch = {0};
        struct stat status;
        if (is_full_id(entry->d_name) &&
            fstatat(dirfd(directory), entry->d_name, &status, 0) == 0 &&
            time(NULL) - status.st_mtime > KEEP_MISSING_SECONDS &&
            engine_ask(engine, &scratch, "GET",
                       arena_format(&scratch, "/volumes/%s", entry->d_name), NULL, NULL) == 404)
            unlinkat(dirfd(directory), entry->d_name, 0);
    }
    closedir(directory);
}

void anonymous_tidy_if_due(Gateway *gateway, Engine *engine) {
    if (gateway->objects->anonymous_added >= TIDY_AFTER)
        anonymous_tidy(gateway, engine);
}
