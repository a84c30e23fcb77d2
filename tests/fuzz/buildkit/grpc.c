/* The input is a byte that picks the method, a byte that picks the engine, proxy and policy, and
 * a gRPC frame. What is forwarded, judged again, must be allowed and unchanged. The same bytes are
 * also read as each reply that the gateway looks into. */
#include "policy/buildkit/calls.h"
#include "policy/buildkit/replies.h"
#include "policy/buildkit/requests.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static const RpcMethod *pick_method(uint8_t choice) {
    size_t count = 1;
    while (rpc_methods[count].path)
        count++;
    return &rpc_methods[choice % count];
}

static bool judge_frame(Judge *judge, const Pairs *headers, Bytes frame, Rpc *rpc) {
    size_t length = 0;
    if (!rpc_route(judge, headers, rpc) || !frame_length(judge, frame.data, &length))
        return false;
    /* A mutation seldom keeps the prefix right, so the message is whatever follows it. */
    return rpc_judge(judge, (Bytes){frame.data + FRAME_PREFIX, frame.length - FRAME_PREFIX}, rpc);
}

static bool same_needs(const Strings *first, const Strings *second) {
    for (size_t i = 0; i < second->count; i++)
        if (!strings_have(first, second->items[i]))
            return false;
    return first->count == second->count;
}

static void check_request(Judge *judge, const RpcMethod *method, Pairs proxy, Bytes frame) {
    Pair headers[] = {{":method", "POST"},
                      {":path", method->path},
                      {"content-type", "application/grpc"},
                      {"buildkit-controlapi-buildid", "b1"}};
    Rpc first = {.proxy = proxy}, second = {.proxy = proxy};
    bool allowed = judge_frame(judge, &(Pairs){headers, COUNT(headers)}, frame, &first);
    REQUIRE(allowed == (judge->verdict.status == 0));
    if (!allowed || !method->request)
        return;
    size_t length = 0;
    REQUIRE(frame_length(judge, first.frame.data, &length));
    REQUIRE(FRAME_PREFIX + length == first.frame.length);
    REQUIRE(judge_frame(judge, &first.headers, first.frame, &second));
    REQUIRE(first.frame.length == second.frame.length);
    REQUIRE(memcmp(first.frame.data, second.frame.data, first.frame.length) == 0);
    REQUIRE(first.headers.count == second.headers.count);
    for (size_t i = 0; i < first.headers.count; i++)
        REQUIRE(text_equals(first.headers.items[i].value, second.headers.items[i].value));
    REQUIRE(!first.build || text_ends(first.build, judge->project->id));
    REQUIRE(same_needs(&first.sessions, &second.sessions));
    REQUIRE(same_needs(&first.pulls, &second.pulls));
    REQUIRE(same_needs(&first.pushes, &second.pushes));
    REQUIRE(same_needs(&first.tags_by_engine, &second.tags_by_engine));
    REQUIRE(second.tags.count == 0);
}

static void check_replies(Arena *arena, const Project *project, Bytes message) {
    Bytes frame;
    Strings blobs = {0}, tags = {0};
    bool shown = replies_show_event(arena, project, message, &frame, &blobs);
    REQUIRE(shown ? bytes_find(message, project->id) != NULL : blobs.count == 0);
    strings_add(arena, &tags, "docker.io/library/app:latest");
    if (replies_name_image(arena, message, &tags, &frame))
        REQUIRE(bytes_find(frame, tags.items[0]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2 + FRAME_PREFIX)
        return 0;
    SCOPED(arena_deinit) Arena arena = {0};
    const char *pull = data[1] & 4 ? "r.example/*" : "*";
    const Policy policy = {.images.pull = {&pull, 1}};
    const Project project = {.root = "/work/app", .id = "0123456789abcdef"};
    const EngineTraits engine = {.version = data[1] & 1 ? VERSION(20, 10, 24) : VERSION(26, 1, 5)};
    Judge judge = {&arena, &policy, &project, &engine};
    Pair variable = {"HTTP_PROXY", "http://172.17.0.1:8899"};
    Bytes frame = {(const char *)data + 2, size - 2};
    check_request(&judge, pick_method(data[0]), (Pairs){&variable, data[1] >> 1 & 1}, frame);
    check_replies(&arena, &project,
                  (Bytes){frame.data + FRAME_PREFIX, frame.length - FRAME_PREFIX});
    return 0;
}
