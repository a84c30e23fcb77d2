/* LLB: a build graph that the client wrote itself. Steps name each other by the digest of their
 * bytes, so they are judged and never rewritten. Each function takes NULL as "absent". */
#pragma once

#include "policy/buildkit/attributes.h"
#include "policy/buildkit/rpc.h"

bool llb_judge(Judge *judge, Rpc *rpc, const Wire__Definition *definition);
bool llb_judge_inputs(Judge *judge, Rpc *rpc, Wire__NamedDefinition **inputs, size_t count);
bool llb_judge_source(Judge *judge, Rpc *rpc, Wire__Source *source);

/* Always false: the refusals that a graph shares with the options that lead to one. */
bool llb_refuse_entitlement(Judge *judge, const char *entitlement);
bool llb_refuse_cgroup_parent(Judge *judge, const char *parent);
bool llb_refuse_host_path(Judge *judge, const char *location);
