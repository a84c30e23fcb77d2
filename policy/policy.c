#include "policy/policy.h"

#include <stdlib.h>

Policy *policy_new(void) {
    Policy *policy = calloc(1, sizeof *policy);
    if (!policy)
        return NULL;
    policy->references = 1;
    strings_add(&policy->arena, &policy->images.pull, "*");
    if (!policy->arena.failed)
        return policy;
    policy_unref(policy);
    return NULL;
}

Policy *policy_ref(Policy *policy) {
    policy->references++;
    return policy;
}

void policy_unref(Policy *policy) {
    if (!policy || --policy->references)
        return;
    arena_deinit(&policy->arena);
    free(policy);
}
