/* gateway/mounts: binds that cannot be swapped, and the guards over protected paths. It uses
 * gateway/ownership and gateway/state. The handlers put its parts in order:
 *
 *   sensitive, scan, survey   find what a create or a start must guard
 *   referenced, git, follow   add what those paths refer to
 *   pins                      turn that plan into mounts for the engine
 *   hold, targets, watch      let the engine mount, and tell whether anything moved
 *   tracked                   follows the containers that run
 *
 * It owns the placeholders in the project, the hold directories, and a Tracked for each container
 * with binds. A Hold belongs to whoever made it, until tracked_adopt. */
#pragma once

#include "gateway/core/gateway.h"
#include "policy/fields/findings.h"

int mounts_open(Gateway *gateway);
/* Starts to learn which of the engine's containers have binds. It does not wait. Returns 0 or
 * negative errno. */
int mounts_engine_found(Gateway *gateway, Engine *engine);
/* Whether a guarded container runs. */
bool mounts_busy(const Gateway *gateway);
/* Whether the container has lost a guard, and so must not run. */
bool mounts_keep_paused(const Gateway *gateway, const Engine *engine, const char *id);

/* Judges the binds of a create, and findings->asked_privileged. It changes nothing, and needs no
 * task, engine or open service: only the gateway's project, directories and read_denials. */
bool mounts_judge(Context *context, const Findings *findings);
/* Makes a container's inspect reply or list entry show its binds as they were asked for. */
void mounts_show_as_asked(const Context *context, Json *container);

/* These run in a task. */

/* Waits until the containers of an earlier run are known. */
void mounts_await_reconciled(const Gateway *gateway);
/* After the container @id was removed, or with NULL perhaps any: takes away its placeholders. */
void mounts_removed(const Context *context, const char *id);
void mounts_close(Gateway *gateway);
