/* What the policy's `allow` lists grant. A container records in LABEL_ALLOWANCES what it relies
 * on, so that taking a grant back stops its next start. */
#pragma once

#include "policy/fields/walk.h"

typedef enum {
    ALLOW_CAPABILITY,
    ALLOW_DEVICE,
    ALLOW_SECURITY_OPT,
    ALLOW_PUBLISH_ADDRESS,
    ALLOW_FIELD,
    ALLOW_KINDS
} Allowance;

/* Whether the policy grants @value. If so, the walk records it. */
bool allowance_claim(Walk *walk, Allowance kind, const char *value);
/* The same, with a refusal that says @why and names the policy's key. */
bool allowance_require(Walk *walk, Allowance kind, const char *value, const char *why);
