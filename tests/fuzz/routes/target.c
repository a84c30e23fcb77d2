/* A request line's method and target. What is forwarded, judged again, is allowed and unchanged. */
#include "policy/routes/prune_filter.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const EngineTraits engine = {.version = VERSION(5, 8, 2), .api_version_text = "1.45"};
    SCOPED(arena_deinit) Arena arena = {0};
    Judge judge = {.arena = &arena, .engine = &engine};
    Strings words = strings_split(&arena, arena_slice(&arena, (const char *)data, size), ' ');
    Request request, again;
    if (words.count < 2)
        return 0;
    if (!request_route(&judge, words.items[0], words.items[1], &(Pairs){0}, &request)) {
        REQUIRE(judge.verdict.status && text_is_utf8(bytes_of(judge_message(&judge))));
        return 0;
    }
    const char *target = request_target(&judge, &request);
    REQUIRE(!strpbrk(target, " \r\n;#"));
    REQUIRE(request_route(&judge, words.items[0], target, &(Pairs){0}, &again));
    REQUIRE(again.route == request.route);
    REQUIRE(text_equals(request_target(&judge, &again), target));
    if (request.route->action == ACTION_PRUNE)
        prune_filter_read(&judge, &request, 0, &(PruneFilter){0});
    return 0;
}
