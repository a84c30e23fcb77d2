/* Runs a body through the field tables: for the unit tests and fuzz targets of this folder. */
#pragma once

#include "policy/fields/body.h"

#include <string.h>

typedef enum {
    ON_DOCKER,
    ON_COMPAT, /* Podman's Docker-style API */
    ON_LIBPOD,
    ON_ROOTLESS, /* libpod */
    ON_COUNT
} Place;

typedef struct {
    Project project;
    EngineTraits engine;
    Route route;
    Judge judge;
    Request request;
    Findings findings;
    bool allowed;
} Trial;

static inline Policy generous_policy(Arena *arena) {
    return (Policy){
        .allow = {.capabilities = strings_split(arena, "SYS_PTRACE MKNOD", ' '),
                  .devices = strings_split(arena, "/dev/fuse /dev/dri/* nvidia.com/gpu=all", ' '),
                  .security_opts = strings_split(
                      arena, "seccomp=unconfined label=disable systempaths=unconfined", ' '),
                  .publish_addresses = strings_split(arena, "0.0.0.0 192.168.1.5", ' '),
                  .fields = strings_split(arena, "HostConfig.Future novel Binds", ' ')}};
}

static inline Policy limited_policy(void) {
    return (Policy){.limits = {.memory_bytes = 1000, .nano_cpus = 1500000000, .pids = 50}};
}

/* A NULL @policy is the built-in one. */
static inline Trial *trial_run(Arena *arena, Place place, BodyKind kind, const Policy *policy,
                               Json *body) {
    static const Policy built_in = {0};
    Trial *trial = arena_alloc(arena, sizeof *trial);
    trial->project = project_describe(arena, "/project");
    trial->project.network = "magpie-default-1";
    trial->engine =
        (EngineTraits){.kind = place == ON_DOCKER ? ENGINE_DOCKER : ENGINE_PODMAN,
                       .version = place == ON_DOCKER ? VERSION(26, 1, 5) : VERSION(5, 8, 2),
                       .libpod = place != ON_DOCKER,
                       .rootless = place == ON_ROOTLESS};
    trial->route.body = kind;
    trial->judge = (Judge){.arena = arena,
                           .policy = policy ? policy : &built_in,
                           .project = &trial->project,
                           .engine = &trial->engine};
    trial->request = (Request){.route = &trial->route,
                               .dialect = place >= ON_LIBPOD ? DIALECT_LIBPOD : DIALECT_DOCKER,
                               .body = body};
    trial->allowed = body_judge(&trial->judge, &trial->request, &trial->findings);
    return trial;
}

/* NULL if what an allowed @trial forwards, judged again, is allowed and unchanged; else why not. */
static inline const char *trial_instability(const Trial *trial, Place place) {
    Arena *arena = trial->judge.arena;
    const char *problem = NULL, *sent = json_encode(arena, trial->request.body);
    Json *body = json_parse(arena, bytes_of(sent), &problem);
    if (!body)
        return problem;
    const Trial *again = trial_run(arena, place, trial->route.body, trial->judge.policy, body);
    if (!again->allowed)
        return again->judge.verdict.detail;
    if (again->findings.binds || again->findings.volumes_from || again->findings.asked_privileged ||
        again->findings.publish_all || again->judge.verdict.warnings.count)
        return "something that was to be taken out is still there";
    const char *resent = json_encode(arena, body);
    return strcmp(sent, resent) == 0 ? NULL : arena_format(arena, "%s became %s", sent, resent);
}
