/* The mounts of a create besides its own binds: its volumes and tmpfs, and what it takes from a pod
 * or from other containers. */
#pragma once

#include "gateway/exchange/exchange.h"
#include "gateway/mounts/sensitive.h"

/* Adds the body's volumes and tmpfs, after the binds. */
void other_mounts_add_own(Exchange *exchange, Plan *plan);
/* The label of the pod that the body joins, or NULL in *@label. */
bool other_mounts_pod_label(Exchange *exchange, const char **label);
/* Adds the binds in that label, and expands findings.volumes_from. A target that the body mounts
 * itself is left to the body. */
bool other_mounts_add_inherited(Exchange *exchange, const Sensitive *sensitive,
                                const char *pod_label, Plan *plan);
