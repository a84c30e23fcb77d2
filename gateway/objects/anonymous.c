/* The project's anonymous volumes: one empty file each, STATE/volumes/ENGINE/NAME. */
#include "common/system/files.h"
#include "gateway/objects/objects.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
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
    SCOPED(arena_deinit) Arena arena = {0};
    const char *path = arena_format(&arena, "%s/%s", directory_of(&arena, gateway, engine), name);
    return !arena.failed && access(path, F_OK) == 0;
}

static bool record(Exchange *exchange, const char *name) {
    Arena *arena = exchange->arena;
    const char *directory = directory_of(arena, exchange->gateway, exchange->engine);
    const char *path = arena_format(arena, "%s/%s", directory, name);
    if (arena->failed)
        return false;
    mkdir(arena_format(arena, "%s/volumes", exchange->gateway->state_directory), 0700);
    mkdir(directory, 0700);
    SCOPED(file_close) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    known_add(&exchange->gateway->objects->known, OBJECT_VOLUME, name);
    exchange->gateway->objects->anonymous_added++;
    return fd >= 0 ||
           judge_fail(&exchange->judge, 500, "cannot record an anonymous volume in %s: %s",
                      directory, strerror(errno));
}

static bool add_volumes_of(Exchange *exchange, const char *container, Strings *names) {
    Object object;
    if (!ownership_inspect(exchange, OBJECT_CONTAINER, container, &object))
        return false;
    JSON_EACH(mount, json_get(object.inspect, "Mounts"))
        if (is_full_id(json_text(json_get(mount, "Name"))))
            strings_add(exchange->arena, names, json_text(json_get(mount, "Name")));
    return true;
}

bool anonymous_adopt(Exchange *exchange, const char *container) {
    Strings mounted = {0}, older = {0};
    const Reference *reference = NULL;
    const VolumesFrom *source = NULL;
    LIST_EACH(reference, exchange->findings.references)
        if (reference->kind == OBJECT_VOLUME)
            strings_add(exchange->arena, &older, reference->name);
    LIST_EACH(source, exchange->findings.volumes_from)
        if (!add_volumes_of(exchange, source->container, &older))
            return false;
    if (!add_volumes_of(exchange, container, &mounted))
        return false;
    for (size_t i = 0; i < mounted.count; i++)
        if (!strings_have(&older, mounted.items[i]) && !record(exchange, mounted.items[i]))
            return false;
    if (exchange->gateway->objects->anonymous_added >= TIDY_AFTER)
        anonymous_forget_missing(exchange->gateway, exchange->engine);
    return true;
}

/* A record outlives its volume by a week, as the user may be trying another engine of the kind. */
void anonymous_forget_missing(Gateway *gateway, Engine *engine) {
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
