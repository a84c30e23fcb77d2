#include "gateway/core/gateway.h"

Context context_open(Gateway *gateway, Engine *engine, Arena *arena) {
    return (Context){.gateway = gateway,
                     .engine = engine,
                     .arena = arena,
                     .judge = {.arena = arena,
                               .policy = policy_ref(gateway->policy),
                               .project = &gateway->project,
                               .engine = engine ? &engine->traits : NULL}};
}

void context_close(Context *context) {
    policy_unref((Policy *)context->judge.policy);
}

void context_renew_policy(Context *context) {
    Policy *current = policy_ref(context->gateway->policy);
    context_close(context);
    context->judge.policy = current;
}
