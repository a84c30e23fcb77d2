/* What a service needs to do one job: an engine, memory, and a place for the verdict. Requests,
 * gRPC calls and background work each have one. In a task; a call that fails has set the verdict.
 */
#pragma once

#include "backends/engine/engine.h"
#include "policy/routes/route.h"

typedef struct {
    struct Gateway *gateway; /* for the services: backends do not look inside */
    Engine *engine;
    Arena *arena;
    Judge judge;
    Dialect dialect; /* the client's: it decides how replies look, and what a short name means */
} Context;

/* engine_ask on the context's engine. Gives the status, or 0 with the verdict set. */
int context_ask(Context *context, const char *method, const char *path, const Json *body,
                Json **answer);
/* A GET that must give 200 and JSON. */
bool context_fetch(Context *context, const char *path, Json **answer);
/* The same for a list, where any other JSON would pass for an empty one. */
bool context_fetch_list(Context *context, const char *path, Json **entries);
/* Always false: passes on an answer of the engine's that is not the one needed. */
bool context_complain(Context *context, int status, const Json *answer);
/* Always false: the verdict for a negative errno from a call. */
bool context_engine_failed(Context *context, int error);
