/* Collects the mounts that a create asks for, outright or through other objects. */
#pragma once

#include "gateway/binds/sensitive.h"
#include "gateway/relay/exchange.h"

/* Judges findings.binds, and adds them to @plan. */
bool asked_add_binds(Exchange *exchange, const Sensitive *sensitive, Plan *plan);
/* Whether any of its mounts names a host path. */
bool asked_has_sources(const Plan *plan);
/* Adds the body's volumes and tmpfs, after the binds. */
void asked_add_others(Exchange *exchange, Plan *plan);
/* The label of the pod that the body joins, or NULL in *@label. */
bool asked_pod_label(Exchange *exchange, const char **label);
/* Adds the binds in that label, and expands findings.volumes_from. What the body mounts itself
 * goes first. */
bool asked_add_inherited(Exchange *exchange, const Sensitive *sensitive, const char *pod_label,
                         Plan *plan);
