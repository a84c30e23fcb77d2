/* The module's life cycle, and what it does about the containers of an earlier run. */
#include "gateway/binds/binds.h"

#include "common/base/path.h"
#include "common/system/files.h"
#include "common/system/log.h"
#include "gateway/binds/nested.h"
#include "gateway/binds/placeholders.h"
#include "gateway/binds/tracked.h"
#include "gateway/objects/ownership.h"
#include "policy/mounts/label.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    RECONCILE_PAUSE_MS = 1000,
    RECONCILE_ROUNDS = 5
};

int binds_open(Gateway *gateway) {
    Binds *binds = gateway->binds = calloc(1, sizeof *binds);
    if (!binds)
        return -ENOMEM;
    Arena *arena = &binds->arena;
    binds->gateway = gateway;
    binds->hold_directories = path_join(arena, gateway->state_directory, "holds");
    binds->empty_directory = path_join(arena, gateway->state_directory, "empty-directory");
    binds->empty_file = path_join(arena, gateway->state_directory, "empty-file");
    binds->ledger = path_join(arena, gateway->state_directory, "placeholders.jsonl");
    binds->nested_directory = path_join(arena, gateway->runtime_directory, "nested");
    binds->scanner = scanner_new();
    if (arena->failed || !binds->scanner)
        return -ENOMEM;
    binds->used = access(binds->hold_directories, F_OK) == 0 || errno != ENOENT;
    hold_disarm_all(binds);
    placeholders_load(binds);
    int error = access(binds->nested_directory, F_OK) == 0 ? nested_open(binds) : 0;
    if (error)
        log_say(LOG_WARNING, "cannot listen in %s: %s", binds->nested_directory, strerror(-error));
    return 0;
}

bool binds_prepare(Binds *binds, Judge *judge) {
    binds->used = true;
    const char *const directories[] = {binds->hold_directories, binds->empty_directory};
    bool made = true;
    for (size_t i = 0; i < COUNT(directories); i++)
        made = made && (mkdir(directories[i], 0700) == 0 || errno == EEXIST);
    SCOPED(file_close)
    int fd = made ? open(binds->empty_file, O_RDONLY | O_CREAT | O_CLOEXEC, 0444) : -1;
    /* Masks read as empty to any user in a container, whatever the umask. */
    return (fd >= 0 && fchmod(fd, 0444) == 0 && chmod(binds->empty_directory, 0755) == 0) ||
           judge_fail(judge, 503, "cannot make files in %s: %s", binds->gateway->state_directory,
                      strerror(errno));
}

Pinning binds_pinning(Exchange *exchange) {
    return (Pinning){.engine = exchange->engine,
                     .judge = &exchange->judge,
                     .empty_directory = exchange->gateway->binds->empty_directory};
}

void binds_await_reconciled(Binds *binds) {
    task_group_wait(&binds->reconcilers);
}

/* Takes up the watch over a container that may have run unwatched. */
static bool resume(Binds *binds, Judge *judge, Engine *engine, const Json *entry,
                   const Plan *plan) {
    SCOPED(tracked_leave)
    Tracked *tracked = tracked_enter(binds, engine, json_text_or(json_get(entry, "Id"), ""));
    if (tracked)
        tracked_claim(tracked, judge, plan);
    if (!tracked || tracked->hold)
        return tracked != NULL;
    /* Whatever the list says: a start that an earlier run sent may still be on its way. */
    Json *inspect = NULL;
    int status = tracked_refresh(tracked, judge->arena, &inspect);
    if (status != 200 || !container_pid(inspect))
        return status == 200 || status == 404;
    if (container_is_initialised(inspect))
        return container_pid(inspect) == tracked->verified_pid || tracked_kill(tracked);
    SCOPED(hold_free) Hold *hold = hold_new(binds, judge, label_of(entry));
    if (!hold || !hold_watch(hold, judge))
        return false;
    tracked_adopt(tracked, &hold);
    tracked_audit(tracked, inspect);
    return true;
}

static bool reconcile(Binds *binds, Engine *engine) {
    Gateway *gateway = binds->gateway;
    SCOPED(arena_deinit) Arena arena = {0};
    Judge judge = {.arena = &arena, .project = &gateway->project, .engine = &engine->traits};
    Json *list = NULL;
    const char *path = arena_format(&arena, "/containers/json?all=true&filters=%s",
                                    ownership_filter(&arena, &gateway->project));
    if (engine_ask(engine, &arena, "GET", path, NULL, &list) != 200 || !json_is(list, JSON_ARRAY))
        return false;
    bool complete = true;
    JSON_EACH(entry, list) {
        const char *label = label_of(entry),
                   *owner = json_text(JSON_AT(entry, "Labels", LABEL_ROOT));
        Plan plan;
        if (label && text_equals(owner, gateway->project.root) &&
            label_decode(&arena, label, &plan) && plan.hold)
            complete = resume(binds, &judge, engine, entry, &plan) && complete;
    }
    if (judge.verdict.status)
        log_say(LOG_WARNING, "%s", judge.verdict.detail);
    return complete && !arena.failed;
}

static void reconcile_engine(void *data) {
    const Reconciliation *job = data;
    Binds *binds = job->binds;
    Gateway *gateway = binds->gateway;
    Engine *engine = job->engine;
    SCOPED(task_unlock) TaskLock *held = task_lock(&binds->reconciling);
    bool *done = &binds->reconciled[engine->traits.kind];
    if (!binds->used) {
        *done = true;
        return;
    }
    /* Later, a helper may be in use. */
    if (!*done)
        pins_tidy(engine, &gateway->project);
    for (int round = 1;
         !(*done = reconcile(binds, engine)) && engine->present && round < RECONCILE_ROUNDS;
         round++)
        task_sleep(RECONCILE_PAUSE_MS);
    if (!*done)
        log_say(LOG_WARNING,
                "cannot learn which containers on %s have binds: their guards are not watched",
                engine->path);
    placeholders_release(binds);
}

int binds_engine_found(Gateway *gateway, Engine *engine) {
    Binds *binds = gateway->binds;
    Reconciliation *job = &binds->reconciliations[engine->sought];
    *job = (Reconciliation){binds, engine};
    return task_group_start(&binds->reconcilers, reconcile_engine, job);
}

static void refresh(Binds *binds, Engine *engine, const char *id) {
    SCOPED(arena_deinit) Arena arena = {0};
    SCOPED(tracked_leave) Tracked *tracked = tracked_enter(binds, engine, id);
    Json *inspect = NULL;
    if (tracked)
        tracked_refresh(tracked, &arena, &inspect);
}

/* One that is busy with a start or a copy is left to that. */
static void refresh_all(Binds *binds, Engine *engine) {
    SCOPED(arena_deinit) Arena arena = {0};
    Strings ids = {0};
    const Tracked *tracked;
    LIST_EACH(tracked, binds->tracked)
        if (tracked->engine == engine && !tracked->lock.held)
            strings_add(&arena, &ids, arena_copy(&arena, tracked->id));
    for (size_t i = 0; i < ids.count; i++)
        refresh(binds, engine, ids.items[i]);
}

void binds_removed(Exchange *exchange) {
    Binds *binds = exchange->gateway->binds;
    const Request *request = &exchange->request;
    if (request->route->object != OBJECT_CONTAINER || !request->name)
        refresh_all(binds, exchange->engine);
    else if (tracked_find(binds, exchange->engine, request->name))
        refresh(binds, exchange->engine, request->name);
}

void binds_close(Gateway *gateway) {
    Binds *binds = gateway->binds;
    if (!binds)
        return;
    nested_close(binds);
    watcher_stop(binds->watcher);
    for (EngineKind kind = 0; kind < ENGINE_KINDS; kind++) {
        Engine *engine = &gateway->engines[kind];
        if (binds->used && engine->present) {
            refresh_all(binds, engine);
            pins_tidy(engine, &gateway->project);
        }
    }
    placeholders_release(binds);
}

/* Each start reads the rules afresh, so a reload leaves nothing to do. */
void binds_reloaded(Gateway *gateway) {
    (void)gateway;
}

bool binds_busy(const Gateway *gateway) {
    const Tracked *tracked;
    LIST_EACH(tracked, gateway->binds->tracked)
        if (tracked->hold && !tracked->unreachable)
            return true;
    return false;
}

bool binds_keep_paused(const Gateway *gateway, const Engine *engine, const char *id) {
    const Tracked *tracked = tracked_find(gateway->binds, engine, id);
    return tracked && tracked->lost;
}

void binds_show_as_asked(Exchange *exchange, Json *container) {
    label_show_as_asked(exchange->arena, container, exchange->engine->traits.kind == ENGINE_PODMAN);
}
