/* Whose an object is. What is neither the project's nor `shared` does not exist for clients. */
#pragma once

#include "gateway/relay/exchange.h"

typedef struct {
    const char *id; /* the full ID; a volume's name */
    bool shared;
    Json *inspect; /* the engine's reply (Docker-style; libpod for a pod), if it was fetched */
} Object;

/* Resolves @name, or fails with the engine's kind of 404. A known full ID costs no round trip. */
bool ownership_resolve(Exchange *exchange, ObjectKind kind, const char *name, Object *object);
/* The same, but always fetches object->inspect. */
bool ownership_inspect(Exchange *exchange, ObjectKind kind, const char *name, Object *object);
/* Makes the project's default network if it is missing, and gives its ID. */
const char *ownership_default_network(Exchange *exchange);
/* The encoded `filters` value that selects the project's objects. */
const char *ownership_filter(Arena *arena, const Project *project);
