/* Finds an engine among its candidate sockets, and learns what it is. In a task. */
#pragma once

#include "backends/engine/engine.h"
#include "policy/judge.h"

/* Whether it is present; searches if it is not. */
bool engine_ready(Engine *engine);
/* The engine behind the gateway's socket of @kind, or NULL while there is none. */
Engine *engine_for_socket(Engine engines[ENGINE_KINDS], EngineKind kind);
/* Always false: the verdict after engine_for_socket gave NULL. */
bool engine_fail_absent(const Engine engines[ENGINE_KINDS], Judge *judge, EngineKind kind);
