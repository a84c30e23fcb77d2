#include "policy/buildkit/calls.h"

#include "policy/buildkit/names.h"
#include "policy/buildkit/requests.h"

#include <string.h>

#define BUILD_HEADER "buildkit-controlapi-buildid"

static const Pair fixed_headers[] = {
    {":method", "POST"},         {":scheme", "http"},
    {":authority", "localhost"}, {"content-type", "application/grpc"},
    {"te", "trailers"},
};
static const char *const passed_headers[] = {"grpc-timeout", "traceparent"};

static const RpcMethod *find_method(const char *path) {
    for (const RpcMethod *method = rpc_methods; method->path; method++)
        if (text_equals(path, method->path))
            return method;
    return NULL;
}

static bool route_session(Judge *judge, const Pairs *headers, Rpc *rpc) {
    for (size_t i = 0; i < headers->count; i++)
        if (text_starts(headers->items[i].key, "x-docker-expose-session-"))
            pairs_add(judge->arena, &rpc->headers, headers->items[i].key, headers->items[i].value);
    rpc->session = names_open_session(judge, &rpc->headers);
    return rpc->session != NULL;
}

bool rpc_route(Judge *judge, const Pairs *headers, Rpc *rpc) {
    const char *path = pairs_get(headers, ":path");
    const char *type = pairs_get(headers, "content-type");
    if (!path || !text_equals(pairs_get(headers, ":method"), "POST") ||
        !text_among(type, "application/grpc application/grpc+proto"))
        return judge_refuse(judge, RULE_MALFORMED,
                            "a call on /grpc must be a POST of application/grpc");
    rpc->method = find_method(path);
    if (!rpc->method)
        return judge_refuse(judge, RULE_UNKNOWN_ENDPOINT,
                            "the BuildKit call %s is not known to this release", path);
    if (rpc->method->kind == RPC_DENY)
        return judge_refuse(judge, RULE_DENIED_ENDPOINT, "the BuildKit call %s %s", path,
                            rpc->method->advice);
    if (rpc->method->kind == RPC_SESSION)
        return route_session(judge, headers, rpc);

    pairs_add(judge->arena, &rpc->headers, ":path", rpc->method->path);
    for (size_t i = 0; i < COUNT(fixed_headers); i++)
        pairs_add(judge->arena, &rpc->headers, fixed_headers[i].key, fixed_headers[i].value);
    for (size_t i = 0; i < COUNT(passed_headers); i++) {
        const char *value = pairs_get(headers, passed_headers[i]);
        if (text_made_of(value, TEXT_ALNUM "-"))
            pairs_add(judge->arena, &rpc->headers, passed_headers[i], value);
    }
    if (!rpc->method->within_build)
        return true;
    rpc->build = names_build_for_engine(judge, pairs_get(headers, BUILD_HEADER));
    if (rpc->build)
        pairs_add(judge->arena, &rpc->headers, BUILD_HEADER, rpc->build);
    return rpc->build != NULL;
}

bool rpc_judge(Judge *judge, Bytes message, Rpc *rpc) {
    const RpcMethod *method = rpc->method;
    if (!method->request)
        return true;
    /* The call may last for hours, and needs only the encoded form. */
    SCOPED(arena_deinit) Arena scratch = {0};
    ProtobufCMessage *request = message_decode(judge, &scratch, method->request, message);
    if (!request || (method->check && !method->check(judge, rpc, request)) ||
        !message_judge_unknown(judge, request))
        return false;
    rpc->frame = frame_encode(judge->arena, request);
    return !judge->arena->failed || judge_out_of_memory(judge);
}
