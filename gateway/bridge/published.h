/* The TCP ports that a project's running containers publish. */
#pragma once

#include "backends/engine/engine.h"
#include "gateway/bridge/frame.h"
#include "policy/project.h"

typedef struct {
    Ports ports;
    char addresses[FRAME_PORTS_MAX][INET6_ADDRSTRLEN]; /* where to dial each */
} Published;

/* From a container list in the engine's own dialect. Other projects' entries are passed over. */
void published_read(const Json *containers, const char *root, Published *published);
/* NULL if @port is not among them. */
const char *published_address(const Published *published, uint32_t port);

/* These run in a task. */

/* None if the engine does not answer. */
void published_fetch(Engine *engine, const Project *project, Published *published);
/* Calls @changed, which renews @published, at once, and after containers of the project start or
 * end, until the engine goes away. */
void published_watch(Engine *engine, const Project *project, const Published *published,
                     TaskBody *changed, void *data);
