/* Bind mounts that cannot be swapped, and the guards over protected paths. */
#pragma once

#include "gateway/relay/exchange.h"

int binds_open(Gateway *gateway);
void binds_close(Gateway *gateway); /* in a task */
void binds_reloaded(Gateway *gateway);
/* Starts to learn which of the engine's containers have binds. It does not wait. Returns 0 or
 * negative errno. */
int binds_engine_found(Gateway *gateway, Engine *engine);
/* Waits until that is done. */
void binds_await_reconciled(struct Binds *binds);
/* Whether a guarded container runs. */
bool binds_busy(const Gateway *gateway);
/* Whether the container has lost a guard, and so must not run. */
bool binds_keep_paused(const Gateway *gateway, const Engine *engine, const char *id);

/* Judges findings' binds, volumes_from and asked_privileged. It changes nothing on the host or the
 * engine, and runs before any other step of a container or pod create does. */
bool binds_judge(Exchange *exchange);
/* The same, with no task, engine or open module: it needs only @gateway's project and paths. */
bool binds_preview(const Gateway *gateway, Judge *judge, const Findings *findings);
/* The last step of that create: adds the mounts, forwards it and gives the engine's reply. */
bool binds_create(Exchange *exchange, Reply *reply);
/* Before the handler of any request whose route names a container or pod, once that is resolved.
 * Podman mounts at attach, and unpause, stop and kill would wake a container that lost a guard. */
bool binds_admit(Exchange *exchange);
/* Forwards the start, restart or init of the container or pod in @inspect, held if it has binds. */
bool binds_start(Exchange *exchange, const Json *inspect, Reply *reply);
/* After containers or pods were removed through the gateway, before the client hears of it. */
void binds_removed(Exchange *exchange);
/* Makes one container's inspect reply or list entry, in the request's dialect, show its binds as
 * asked. Called only where LABEL_BINDS appears. */
void binds_show_as_asked(Exchange *exchange, Json *container);

Handler binds_archive;
