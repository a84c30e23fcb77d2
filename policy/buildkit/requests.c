#include "policy/buildkit/requests.h"

#include "policy/buildkit/bases.h"
#include "policy/buildkit/frontend.h"
#include "policy/buildkit/llb.h"
#include "policy/buildkit/names.h"
#include "policy/buildkit/outputs.h"

static bool rename_build(Judge *judge, Rpc *rpc, char **name) {
    rpc->build = *name = names_build_for_engine(judge, *name);
    return rpc->build != NULL;
}

static bool judge_source_policies(Judge *judge, bool present) {
    return !present || bases_refuse_source_policy(judge);
}

static bool check_build(Judge *judge, Rpc *rpc, void *request) {
    Wire__Build *build = request;
    if (!rename_build(judge, rpc, &build->ref))
        return false;
    if (build->n_entitlements)
        return llb_refuse_entitlement(judge, build->entitlements[0]);
    if (build->proxy_network)
        return judge_refuse(judge, RULE_DENIED_BUILD_PARAMETER,
                            "BuildKit's network proxy connects from the host's network; build "
                            "without the policy that turns it on");
    if (build->session_exporter)
        return judge_refuse(judge, RULE_DENIED_BUILD_PARAMETER,
                            "outputs that the session supplies cannot be judged; name them with "
                            "--output");
    return bases_judge(judge, rpc, build) && rpc_need_session(judge, rpc, build->session) &&
           rpc_need_session(judge, rpc, build->source_policy_session) &&
           frontend_judge(judge, rpc, build->frontend, ATTRIBUTES(build, options)) &&
           llb_judge(judge, rpc, build->definition) &&
           llb_judge_inputs(judge, rpc, build->inputs, build->n_inputs) &&
           outputs_judge(judge, rpc, build);
}

static bool check_solve(Judge *judge, Rpc *rpc, void *request) {
    Wire__Solve *solve = request;
    const Wire__Caches caches = {.n_old_imports = solve->n_old_cache_imports,
                                 .old_imports = solve->old_cache_imports,
                                 .n_imports = solve->n_cache_imports,
                                 .imports = solve->cache_imports};
    return judge_source_policies(judge, solve->n_source_policies > 0) &&
           frontend_judge(judge, rpc, solve->frontend, ATTRIBUTES(solve, options)) &&
           llb_judge(judge, rpc, solve->definition) &&
           llb_judge_inputs(judge, rpc, solve->inputs, solve->n_inputs) &&
           outputs_judge_caches(judge, rpc, &caches);
}

static bool check_status(Judge *judge, Rpc *rpc, void *request) {
    return rename_build(judge, rpc, &((Wire__Status *)request)->ref);
}

static bool check_history(Judge *judge, Rpc *rpc, void *request) {
    Wire__History *history = request;
    /* The engine's limit would count other projects' builds, which the gateway then takes out of
     * the reply. */
    history->has_limit = false;
    return !*wire_text(history->ref) || rename_build(judge, rpc, &history->ref);
}

static bool check_update_history(Judge *judge, Rpc *rpc, void *request) {
    return rename_build(judge, rpc, &((Wire__UpdateHistory *)request)->ref);
}

static bool check_blob(Judge *judge, Rpc *rpc, void *request) {
    return rpc_need(judge, &rpc->blobs, wire_text(((Wire__ReadBlob *)request)->digest));
}

static bool check_return(Judge *judge, Rpc *rpc, void *request) {
    (void)rpc;
    const Wire__Return *answer = request;
    /* Older engines crash on an answer that has neither. */
    return answer->has_result || answer->has_error ||
           judge_refuse(judge, RULE_MALFORMED, "a build must return a result or an error");
}

static bool check_resolve_image(Judge *judge, Rpc *rpc, void *request) {
    const Wire__ResolveImage *resolve = request;
    return judge_source_policies(judge, resolve->n_source_policies > 0) &&
           rpc_need_session(judge, rpc, resolve->session);
}

static bool check_resolve_source(Judge *judge, Rpc *rpc, void *request) {
    const Wire__ResolveSource *resolve = request;
    return judge_source_policies(judge, resolve->n_source_policies > 0) &&
           llb_judge_source(judge, rpc, resolve->source);
}

#define CONTROL "/moby.buildkit.v1.Control/"
#define BRIDGE "/moby.buildkit.v1.frontend.LLBBridge/"
#define CONTENT "/containerd.services.content.v1.Content/"
#define TYPE(name) (&wire__##name##__descriptor)
#define SHARED_CACHE "concerns the build cache of every project; the user can run it outside"
#define DEBUGGER "runs a debugging container that no rule covers; use docker run on a built stage"

const RpcMethod rpc_methods[] = {
    {CONTROL "Info", RPC_RELAY, TYPE(nothing)},
    {CONTROL "ListWorkers", RPC_RELAY, TYPE(list_workers)},
    {CONTROL "Solve", RPC_BUILD, TYPE(build), check_build, .runs_frontend = true},
    {CONTROL "Status", RPC_PROGRESS, TYPE(status), check_status},
    {CONTROL "ListenBuildHistory", RPC_HISTORY, TYPE(history), check_history},
    {CONTROL "UpdateBuildHistory", RPC_RELAY, TYPE(update_history), check_update_history},
    {CONTROL "DiskUsage", .advice = SHARED_CACHE},
    {CONTROL "Prune", .advice = SHARED_CACHE},
    {CONTROL "Session", RPC_SESSION},

    {BRIDGE "Ping", RPC_RELAY, TYPE(nothing), .within_build = true},
    {BRIDGE "Inputs", RPC_RELAY, TYPE(nothing), .within_build = true},
    {BRIDGE "Solve", RPC_RELAY, TYPE(solve), check_solve, .within_build = true,
     .runs_frontend = true},
    {BRIDGE "Return", RPC_RELAY, TYPE(return ), check_return, .within_build = true},
    {BRIDGE "ResolveImageConfig", RPC_RELAY, TYPE(resolve_image), check_resolve_image,
     .within_build = true},
    {BRIDGE "ResolveSourceMeta", RPC_RELAY, TYPE(resolve_source), check_resolve_source,
     .within_build = true},
    {BRIDGE "ReadFile", RPC_RELAY, TYPE(read_result), .within_build = true},
    {BRIDGE "ReadDir", RPC_RELAY, TYPE(read_result), .within_build = true},
    {BRIDGE "StatFile", RPC_RELAY, TYPE(stat_result), .within_build = true},
    {BRIDGE "Evaluate", RPC_RELAY, TYPE(stat_result), .within_build = true},
    {BRIDGE "Warn", RPC_RELAY, TYPE(warn), .within_build = true},
    {BRIDGE "NewContainer", .advice = DEBUGGER},
    {BRIDGE "ExecProcess", .advice = DEBUGGER},
    {BRIDGE "ReleaseContainer", .advice = DEBUGGER},
    {BRIDGE "ReadFileContainer", .advice = DEBUGGER},
    {BRIDGE "ReadDirContainer", .advice = DEBUGGER},
    {BRIDGE "StatFileContainer", .advice = DEBUGGER},

    {CONTENT "Info", RPC_RELAY, TYPE(read_blob), check_blob},
    {CONTENT "Read", RPC_RELAY, TYPE(read_blob), check_blob},
    {CONTENT "List", .advice = "lists the records of every project's builds"},

    /* The engine would file the client's spans under any build, and send them on. */
    {"/opentelemetry.proto.collector.trace.v1.TraceService/Export", RPC_DISCARD},
    {0},
};
