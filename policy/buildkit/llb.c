#include "policy/buildkit/llb.h"

#include <string.h>

enum {
    NETWORK_SANDBOX = 0,
    NETWORK_NONE = 2
};

#define SOURCE_SCHEMES                                                                             \
    "docker-image docker-image+blob git http https local oci-layout oci-layout+blob"

bool llb_refuse_entitlement(Judge *judge, const char *entitlement) {
    return judge_refuse(judge, RULE_BUILD_ENTITLEMENT,
                        "the build asks for the entitlement %s, which reaches outside its "
                        "container; build without %s",
                        entitlement,
                        text_equals(entitlement, "network.host") ? "--network=host" : "--allow");
}

bool llb_refuse_cgroup_parent(Judge *judge, const char *parent) {
    return judge_refuse(judge, RULE_CGROUP_PARENT,
                        "the build asks for the cgroup parent %s; leave it out", parent);
}

bool llb_refuse_host_path(Judge *judge, const char *location) {
    return judge_refuse(judge, RULE_HOST_PATH,
                        "the build source %s is not an image, a network address or a folder that "
                        "the client sends; pass the folder as a build context",
                        location);
}

bool llb_judge_source(Judge *judge, Rpc *rpc, Wire__Source *source) {
    if (!source)
        return true;
    const char *identifier = wire_text(source->identifier);
    const char *end = strstr(identifier, "://");
    char scheme[32] = "";
    if (end && (size_t)(end - identifier) < sizeof scheme)
        memcpy(scheme, identifier, (size_t)(end - identifier));
    if (!*scheme || !text_among(scheme, SOURCE_SCHEMES))
        return llb_refuse_host_path(judge, identifier);
    Attributes attributes = ATTRIBUTES(source, attributes);
    return attributes_settle(judge, attributes) &&
           rpc_need_session(judge, rpc, attributes_get(attributes, "local.session")) &&
           rpc_need_session(judge, rpc, attributes_get(attributes, "oci.session"));
}

static bool judge_exec(Judge *judge, const Wire__Exec *exec) {
    if (exec->network != NETWORK_SANDBOX && exec->network != NETWORK_NONE)
        return llb_refuse_entitlement(judge, "network.host");
    if (exec->security)
        return llb_refuse_entitlement(judge, "security.insecure");
    if (exec->n_devices)
        return llb_refuse_entitlement(judge, "device");
    if (!exec->process)
        return judge_refuse(judge, RULE_MALFORMED, "a build step has nothing to run");
    return !*wire_text(exec->process->cgroup_parent) ||
           llb_refuse_cgroup_parent(judge, exec->process->cgroup_parent);
}

static bool judge_step(Judge *judge, Rpc *rpc, ProtobufCBinaryData encoded) {
    SCOPED(arena_deinit) Arena scratch = {0};
    max_align_t storage[256];
    arena_init(&scratch, storage, sizeof storage);
    Wire__Step *step = message_decode(judge, &scratch, &wire__step__descriptor,
                                      (Bytes){(const char *)encoded.data, encoded.len});
    if (!step || !message_judge_unknown(judge, &step->base))
        return false;
    if (step->has_nested_build)
        return judge_refuse(judge, RULE_DENIED_BUILD_PARAMETER,
                            "a build step runs a graph from a file, which cannot be judged; "
                            "send the graph itself");
    return (!step->exec || judge_exec(judge, step->exec)) &&
           llb_judge_source(judge, rpc, step->source);
}

bool llb_judge(Judge *judge, Rpc *rpc, const Wire__Definition *definition) {
    for (size_t i = 0; definition && i < definition->n_steps; i++)
        if (!judge_step(judge, rpc, definition->steps[i]))
            return false;
    return true;
}

bool llb_judge_inputs(Judge *judge, Rpc *rpc, Wire__NamedDefinition **inputs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!llb_judge(judge, rpc, inputs[i]->definition))
            return false;
    return true;
}
