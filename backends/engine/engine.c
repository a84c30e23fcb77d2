/* Finds an engine among the candidate sockets, and learns what it is. */
#include "backends/engine/engine.h"

#include "backends/engine/call.h"
#include "common/system/log.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

void engine_init(Engine *engine, EngineKind sought, const EngineSetup *setup) {
    *engine = (Engine){.sought = sought, .setup = *setup};
}

const char *engine_kind_name(EngineKind kind) {
    return kind == ENGINE_PODMAN ? "podman" : "docker";
}

static uint64_t identify_socket(const char *path) {
    uv_fs_t request;
    bool found = uv_fs_stat(NULL, &request, path, NULL) == 0;
    const uv_stat_t *status = &request.statbuf;
    /* File systems reuse an inode at once. */
    uint64_t identity = found ? status->st_ino << 32 ^ (uint64_t)status->st_mtim.tv_sec << 30 ^
                                    (uint64_t)status->st_mtim.tv_nsec
                              : 0;
    uv_fs_req_cleanup(&request);
    return identity;
}

bool engine_read_traits(Arena *arena, const Json *answer, EngineTraits *traits) {
    const char *version = json_text(json_get(answer, "Version"));
    int api = version_parse(json_text(json_get(answer, "ApiVersion")));
    if (!version || !api)
        return false;
    *traits = (EngineTraits){.version = version_parse(version), .api_version = api};
    JSON_EACH(component, json_get(answer, "Components"))
        if (text_equals(json_text(json_get(component, "Name")), "Podman Engine"))
            traits->kind = ENGINE_PODMAN;
    (void)snprintf(traits->version_text, sizeof traits->version_text, "%s",
                   text_printable(arena, version));
    (void)snprintf(traits->api_version_text, sizeof traits->api_version_text, "%s",
                   version_spell(arena, api, false));
    return true;
}

static const char *read_version(Engine *candidate, Arena *arena) {
    Reply reply;
    int error = engine_call(candidate, arena,
                            &(EngineRequest){.method = "GET", .target = "/version"}, &reply);
    if (error)
        return engine_complaint(arena, error, NULL);
    if (reply_header(arena, &reply, GATEWAY_HEADER))
        return "that is a gateway, not an engine";
    bool understood =
        reply.status == 200 &&
        engine_read_traits(arena, json_parse_reply(arena, reply.body), &candidate->traits);
    return understood ? NULL : "it does not answer like Docker or Podman";
}

/* Returns what is wrong with @candidate, or NULL with its traits filled in. */
static const char *examine(Engine *candidate, Arena *arena) {
    const char *problem = read_version(candidate, arena);
    if (problem)
        return problem;
    if (candidate->sought == ENGINE_PODMAN && candidate->traits.kind != ENGINE_PODMAN)
        return "that is Docker, not Podman";
    Json *info = NULL;
    int status = engine_ask(candidate, arena, "GET", "/info", NULL, &info);
    if (status != 200)
        return engine_complaint(arena, status, info);
    JSON_EACH(option, json_get(info, "SecurityOptions"))
        candidate->traits.rootless |= text_equals(json_text(option), "name=rootless");
    JSON_EACH(pair, json_get(info, "DriverStatus"))
        candidate->traits.containerd_store |=
            text_starts(json_text(pair->last), "io.containerd.snapshotter.");
    /* There a frozen process dies only once it is thawed, which runc does and crun does not. */
    candidate->traits.cannot_kill_paused =
        candidate->traits.kind == ENGINE_PODMAN &&
        text_equals(json_text(json_get(info, "CgroupVersion")), "1") &&
        text_ends(json_text(json_get(info, "DefaultRuntime")), "crun");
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
    /* Those who waited for a search share its result. */
    if (searches == engine->searches)
        search(engine);
    return engine->present;
}
