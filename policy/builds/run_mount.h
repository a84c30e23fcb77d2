/* `RUN --mount` on Podman. */
#pragma once

#include "policy/judge.h"

typedef struct {
    Pairs options;          /* `type` first; a bare option has a NULL value */
    const char *from;       /* a stage or image, or NULL; not among the options */
    const char *plain_path; /* in the context: no part of it may be a link. May be NULL */
} RunMount;

/* Whether this Podman keeps a mount's source inside the context, stage or cache by itself. */
bool run_mount_is_confined(const EngineTraits *engine);
/* Judges a mount whose variables are expanded. Gives NULL, or why it is refused. */
const char *run_mount_judge(const Judge *judge, const char *text, RunMount *mount);
/* Its text, which the engine's expansion leaves as it is. */
const char *run_mount_encode(Arena *arena, const RunMount *mount);
