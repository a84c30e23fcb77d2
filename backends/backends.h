/* backends/: finds engines, talks to them, and holds all that differs between them. It uses
 * policy/ and common/. An Engine owns its pooled connections; a Call owns the one that it uses.
 *
 * A new kind of engine needs a file like docker.c, and a row each in backends.c, policy/engine.h
 * and policy/engine.c. */
#pragma once

#include "backends/engine/backend.h"

const Backend *backend_of(EngineKind kind);

/* The kind and the versions, from a reply to GET /version. False if that is no engine's. */
bool backends_read_version(Arena *arena, const Json *version, EngineTraits *traits);
/* The traits of an engine that is not at hand. */
EngineTraits backends_assume(EngineKind kind, int version, int api_version);
/* Those of the newest release that the rules were written against. */
EngineTraits backends_assume_newest(EngineKind kind);
/* The kind of engine that a socket at @path belongs to, going by its name; else ENGINE_KINDS. */
EngineKind backends_guess_from_socket(const char *path);
