#include "policy/buildkit/frontend.h"

#include "common/base/json.h"
#include "policy/buildkit/llb.h"
#include "policy/buildkit/outputs.h"

#include <string.h>

typedef bool OptionCheck(Judge *judge, Rpc *rpc, const char *value);

static bool check_network(Judge *judge, Rpc *rpc, const char *mode) {
    (void)rpc;
    if (text_equals(mode, "host"))
        return llb_refuse_entitlement(judge, "network.host");
    return text_among(mode, "none sandbox default") ||
           judge_refuse(judge, RULE_NETWORK, "a build cannot use the network %s; leave it out",
                        mode);
}

static bool check_cgroup_parent(Judge *judge, Rpc *rpc, const char *parent) {
    (void)rpc;
    return llb_refuse_cgroup_parent(judge, parent);
}

static bool check_context(Judge *judge, Rpc *rpc, const char *location) {
    (void)rpc;
    return !(strchr("/.~", location[0]) || text_starts(location, "file:")) ||
           llb_refuse_host_path(judge, location);
}

static bool check_cache_from(Judge *judge, Rpc *rpc, const char *list) {
    Strings images = strings_split(judge->arena, list, ',');
    for (size_t i = 0; i < images.count; i++)
        if (!rpc_need(judge, &rpc->pulls, images.items[i]))
            return false;
    return true;
}

/* Go matches these two keys in any case, so no other spelling may be there. */
static bool is_cache_entry(const Json *entry) {
    JSON_EACH(member, entry)
        if (!text_among(member->key, "Type Attrs"))
            return false;
    return json_is(entry, JSON_OBJECT);
}

static bool check_cache_imports(Judge *judge, Rpc *rpc, const char *encoded) {
    const char *problem = "it is not a list of {Type, Attrs}";
    const Json *entries = json_parse(judge->arena, bytes_of(encoded), &problem);
    bool readable = json_is(entries, JSON_ARRAY) || json_is(entries, JSON_NULL);
    JSON_EACH(entry, entries)
        readable = readable && is_cache_entry(entry);
    if (!entries || !readable)
        return judge_refuse(judge, RULE_MALFORMED, "the build option cache-imports: %s",
                            entries ? "it is not a list of {Type, Attrs}" : problem);
    JSON_EACH(entry, entries)
        if (!outputs_judge_cache(judge, &rpc->pulls, json_text(json_get(entry, "Type")),
                                 json_text(JSON_AT(entry, "Attrs", "ref")),
                                 JSON_AT(entry, "Attrs", "registry.insecure") != NULL))
            return false;
    return true;
}

/* A key that ends with `:` is a prefix. The first match counts. */
static const struct {
    const char *key;
    OptionCheck *check;
} judged_options[] = {
    {"force-network-mode", check_network},
    {"cgroup-parent", check_cgroup_parent},
    {"context", check_context},
    {"context:", check_context},
    {"local-sessionid:", rpc_need_session},
    {"cache-from", check_cache_from},
    {"cache-imports", check_cache_imports},
    {"attest:"},
    {"build-arg:"},
    {"input:"},
    {"input-metadata:"},
    {"label:"},
    {"sharedkey:"},
    {"vcs:"},
};

#define HARMLESS_OPTIONS                                                                           \
    "add-hosts cmdline contextkey contextsubdir cpuperiod cpuquota cpusetcpus cpusetmems "         \
    "cpushares dockerfilekey filename frontend.caps hostname image-resolve-mode memory memswap "   \
    "multi-platform no-cache platform requestid shm-size source target ulimit"

static bool judge_option(Judge *judge, Rpc *rpc, const char *key, const char *value) {
    if (text_starts(key, "label:" LABEL_PREFIX))
        return judge_refuse(judge, RULE_LABEL_CHECK, "%s is the gateway's; leave it out", key);
    for (size_t i = 0; i < COUNT(judged_options); i++) {
        const char *known = judged_options[i].key;
        if (text_ends(known, ":") ? text_starts(key, known) : text_equals(key, known))
            return !*value || !judged_options[i].check ||
                   judged_options[i].check(judge, rpc, value);
    }
    return text_among(key, HARMLESS_OPTIONS) ||
           attributes_judge_unknown(judge, "build option", key);
}

bool frontend_images_are_confined(const EngineTraits *engine) {
    return engine->version >= VERSION(25, 0, 2);
}

static bool judge_choice(Judge *judge, const char *frontend, Attributes options) {
    bool from_image = text_equals(frontend, "gateway.v0");
    if (!from_image && !text_equals(frontend, "dockerfile.v0"))
        return judge_refuse(judge, RULE_DENIED_BUILD_PARAMETER,
                            "the frontend %s is not known; use a Dockerfile", frontend);
    if (frontend_images_are_confined(judge->engine))
        return true;
    if (from_image)
        return judge_refuse(judge, RULE_DENIED_BUILD_PARAMETER,
                            "Docker %s does not confine a frontend from an image; build without "
                            "BUILDKIT_SYNTAX, or upgrade to 25.0.2 or later",
                            judge->engine->version_text);
    /* With this option, the built-in frontend takes it that `# syntax=` has been followed. */
    attributes_default(judge->arena, options, "cmdline", "builtin");
    return true;
}

bool frontend_judge(Judge *judge, Rpc *rpc, const char *frontend, Attributes options) {
    if (!attributes_settle(judge, options))
        return false;
    for (size_t i = 0; i < *options.count; i++)
        if (!judge_option(judge, rpc, (*options.items)[i]->key, (*options.items)[i]->value))
            return false;
    if (!*wire_text(frontend))
        return true;
    for (size_t i = 0; i < rpc->proxy.count; i++)
        attributes_default(judge->arena, options,
                           arena_format(judge->arena, "build-arg:%s", rpc->proxy.items[i].key),
                           rpc->proxy.items[i].value);
    return judge_choice(judge, frontend, options);
}
