/* `podman build --source-policy-file`: the client's own rules that allow, deny or replace the
 * images that a build starts from. Podman sees only image IDs, so the gateway applies them. */
#pragma once

#include "common/base/json.h"
#include "policy/judge.h"

/* Checks @policy (may be NULL) and gives its rules. */
bool source_policy_read(Judge *judge, const Json *policy, const Json **rules);
/* The image to use for @text, which is yet to be judged; NULL if a rule denies it. */
const char *source_policy_apply(Judge *judge, const Json *rules, const char *text);
