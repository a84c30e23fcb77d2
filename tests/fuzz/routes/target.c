/* A request line's method and target. What is forwarded, judged again, is allowed and unchanged. */
#include "policy/routes/prune_filter.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static bool judge_target(Judge *judge, const char *method, const char *target, Request *request) {
    return request_route(judge, method, target, &(Pairs){0}, request) &&
           request_judge_query(judge, request);
}

static void check(Arena *arena, const EngineTraits *engine, const char *method, const char *asked) {
    Judge judge = {.arena = arena, .engine = engine};
    Request request, again;
    PruneFilter filter;
    if (!judge_target(&judge, method, asked, &request)) {
        REQUIRE(judge.verdict.status && text_is_utf8(bytes_of(judge_message(&judge))));
        return;
    }
    const char *target = request_target(&judge, &request);
    REQUIRE(!strpbrk(target, " \r\n;#"));
    REQUIRE(judge_target(&judge, method, target, &again));
    REQUIRE(again.route == request.route);
    REQUIRE(text_equals(request_target(&judge, &again), target));
    if (text_ends(request.route->path, "/prune") && prune_filter_read(&judge, &request, 0, &filter))
        prune_filter_selects(&filter, json_parse_reply(arena, bytes_of("{\"a\":\"b\"}")), NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const EngineTraits engines[] = {
        {ENGINE_DOCKER, VERSION(28, 5, 2), VERSION(1, 51, 0), .api_version_text = "1.51"},
        {ENGINE_PODMAN, VERSION(5, 8, 2), VERSION(1, 44, 0), .api_version_text = "1.44",
         .libpod = true},
    };
    SCOPED(arena_deinit) Arena arena = {0};
    Strings words = strings_split(&arena, arena_slice(&arena, (const char *)data, size), ' ');
    for (size_t i = 0; words.count >= 2 && i < COUNT(engines); i++)
        if (engines[i].kind == ENGINE_PODMAN || !strstr(words.items[1], "libpod"))
            check(&arena, &engines[i], words.items[0], words.items[1]);
    return 0;
}
