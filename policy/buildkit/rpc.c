#include "policy/buildkit/rpc.h"

#include "policy/buildkit/names.h"

bool rpc_need(Judge *judge, Strings *needs, const char *item) {
    if (strings_have(needs, item))
        return true;
    if (needs->count == RPC_NEEDS_MAX)
        return judge_fail(judge, 413, "a build names more than %d tags, caches or sessions",
                          RPC_NEEDS_MAX);
    strings_add(judge->arena, needs, arena_copy(judge->arena, item));
    return true;
}

bool rpc_need_session(Judge *judge, Rpc *rpc, const char *reference) {
    return !reference || !*reference ||
           rpc_need(judge, &rpc->sessions, names_session_id(reference));
}
