#include "backends/search.h"

#include "backends/backends.h"
#include "backends/engine/call.h"
#include "common/system/log.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static uint64_t identify_socket(const char *path) {
    uv_fs_t request;
    bool found = uv_fs_stat(NULL, &request, path, NULL) == 0;
    const uv_stat_t *status = &request.statbuf;
    /* The inode alone would not do: file systems reuse one at once. */
    uint64_t identity = found ? status->st_ino << 32 ^ (uint64_t)status->st_mtim.tv_sec << 30 ^
                                    (uint64_t)status->st_mtim.tv_nsec
                              : 0;
    uv_fs_req_cleanup(&request);
    return identity;
}

static const char *read_version(Engine *candidate, Arena *arena) {
    Reply reply;
    int error = engine_call(candidate, arena,
                            &(EngineRequest){.method = "GET", .target = "/version"}, &reply);
    arena->failed |= error == -ENOMEM;
    if (error)
        return engine_complaint(arena, error, NULL);
    if (reply_header(arena, &reply, GATEWAY_HEADER))
        return "that is a gateway, not an engine";
    bool understood =
        reply.status == 200 &&
        backends_read_version(arena, json_parse_reply(arena, reply.body), &candidate->traits);
    return understood ? NULL : "it does not answer like Docker or Podman";
}

/* Returns what is wrong with @candidate, or NULL with its traits filled in. */
static const char *examine(Engine *candidate, Arena *arena) {
    const char *problem = read_version(candidate, arena);
    if (problem)
        return problem;
    EngineKind kind = candidate->traits.kind;
    if (candidate->sought != DEFAULT_ENGINE && kind != candidate->sought)
        return arena_format(arena, "that is %s, not %s", engine_kind_title(kind),
                            engine_kind_title(candidate->sought));
    Json *info = NULL;
    int status = engine_ask(candidate, arena, "GET", "/info", NULL, &info);
    arena->failed |= status == -ENOMEM;
    if (status != 200)
        return engine_complaint(arena, status, info);
    JSON_EACH(option, json_get(info, "SecurityOptions"))
        candidate->traits.rootless |= text_equals(json_text(option), "name=rootless");
    backend_of(kind)->describe(&candidate->traits, info);
    return NULL;
}

static const char *try_path(Engine *engine, Arena *arena, const char *path) {
    Engine candidate;
    engine_init(&candidate, engine->sought, &engine->setup);
    (void)snprintf(candidate.path, sizeof candidate.path, "%s", path);
    uint64_t identity = identify_socket(path);
    const char *problem = examine(&candidate, arena);
    engine_deinit(&candidate);
    if (problem)
        return problem;
    engine_deinit(engine);
    memcpy(engine->path, candidate.path, sizeof engine->path);
    engine->traits = candidate.traits;
    engine->backend = backend_of(candidate.traits.kind);
    engine->socket_identity = identity;
    engine->present = engine->ever_present = true;
    log_say(LOG_INFO, "using %s %s at %s", engine_kind_name(engine->traits.kind),
            engine->traits.version_text, path);
    return NULL;
}

static void search(Engine *engine) {
    SCOPED(arena_deinit) Arena arena = {0};
    Strings paths = {0}, problems = {0};
    engine->setup.locate(engine->sought, &arena, &paths, engine->setup.data);
    for (size_t i = 0; i < paths.count && !engine->present; i++) {
        const char *problem = try_path(engine, &arena, paths.items[i]);
        if (problem)
            strings_add(&arena, &problems, arena_format(&arena, "%s: %s", paths.items[i], problem));
    }
    const char *summary = paths.count ? strings_join(&arena, &problems, "; ") : "no socket found";
    (void)snprintf(engine->problem, sizeof engine->problem, "%s",
                   arena.failed ? "out of memory" : summary);
    engine->out_of_memory = arena.failed;
    engine->searches++;
    engine->searched_at = uv_now(task_loop());
    if (engine->present && engine->setup.found)
        engine->setup.found(engine, engine->setup.data);
}

/* An open connection shows that it is still the same engine. */
static bool is_unchanged(const Engine *engine) {
    for (size_t i = 0; i < ENGINE_POOL_MAX; i++)
        if (engine->pool[i])
            return true;
    return identify_socket(engine->path) == engine->socket_identity;
}

bool engine_ready(Engine *engine) {
    if (engine->present && is_unchanged(engine))
        return true;
    engine->present = false;
    unsigned searches = engine->searches;
    SCOPED(task_unlock) TaskLock *held = task_lock(&engine->search_lock);
    /* Tasks that waited for a search share its result. */
    if (searches == engine->searches)
        search(engine);
    return engine->present;
}

/* Whether another engine may serve the default socket. Not once the default engine has been found:
 * while it restarts, its clients must not be sent elsewhere. */
static bool others_stand_in(const Engine engines[ENGINE_KINDS], EngineKind kind) {
    return kind == DEFAULT_ENGINE && !engines[kind].ever_present;
}

/* Where another engine stands in, a search on each request would cost more than all the rest. */
static bool search_can_wait(const Engine engines[ENGINE_KINDS], EngineKind kind) {
    enum {
        SEARCH_PAUSE_MS = 1000
    };
    if (!others_stand_in(engines, kind) || !engines[kind].searches ||
        uv_now(task_loop()) - engines[kind].searched_at >= SEARCH_PAUSE_MS)
        return false;
    for (EngineKind other = 0; other < ENGINE_KINDS; other++)
        if (engines[other].present)
            return true;
    return false;
}

Engine *engine_for_socket(Engine engines[ENGINE_KINDS], EngineKind kind) {
    if (engines[kind].enabled && !search_can_wait(engines, kind) && engine_ready(&engines[kind]))
        return &engines[kind];
    for (EngineKind other = 0; others_stand_in(engines, kind) && other < ENGINE_KINDS; other++)
        if (other != kind && engines[other].enabled && engine_ready(&engines[other]))
            return &engines[other];
    return NULL;
}

bool engine_fail_absent(const Engine engines[ENGINE_KINDS], Judge *judge, EngineKind kind) {
    Arena *arena = judge->arena;
    Strings problems = {0};
    for (EngineKind tried = 0; tried < ENGINE_KINDS; tried++) {
        if (!engines[tried].enabled || (tried != kind && !others_stand_in(engines, kind)))
            continue;
        if (engines[tried].out_of_memory)
            return judge_out_of_memory(judge);
        strings_add(arena, &problems,
                    arena_format(arena, "%s: %s", engine_kind_name(tried), engines[tried].problem));
    }
    if (!problems.count)
        return judge_fail(judge, 502, "%s is not served; see --backend", engine_kind_name(kind));
    return judge_fail(judge, 502, "no engine is reachable (%s); start it, then try again",
                      strings_join(arena, &problems, "; "));
}
