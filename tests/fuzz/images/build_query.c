/* A build that passes sets no tag, fetches nothing, and keeps off the host's network. */
#include "policy/builds/source_policy.h"
#include "policy/images/logins.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/images/setting.h"

#include <string.h>

static void check(Arena *arena, EngineTraits engine, const char *target) {
    Judge *judge = &setting_new(arena, engine)->judge;
    Request request = {0};
    BuildQuery build;
    if (!request_route(judge, "POST", target, &(Pairs){0}, &request) ||
        !request_judge_query(judge, &request) ||
        !build_query_judge(judge, &request, &(Pairs){0}, &build))
        return;
    const char *remote = pairs_get(&request.query, "remote");
    REQUIRE(!pairs_get(&request.query, "t") && !(remote && strchr(remote, '/')));
    REQUIRE(!text_equals(pairs_get(&request.query, "networkmode"), "host"));
    REQUIRE(engine.kind == ENGINE_DOCKER || pairs_get(&request.query, "nsoptions"));
    REQUIRE(!text_starts(build.containerfile, "../") && !text_starts(build.containerfile, "/"));
    for (size_t i = 0; i < build.secret_files.count; i++)
        REQUIRE(!strchr(build.secret_files.items[i], '/'));
    REQUIRE(!pairs_get(&request.query, "sourcePolicy") &&
            !pairs_get(&request.query, "transientRunMounts"));
    REQUIRE(source_policy_apply(judge, build.source_policy, "a:1") || judge->verdict.status);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED(arena_deinit) Arena arena = {0};
    const char *text = arena_slice(&arena, (const char *)data, size);
    check(&arena, DOCKER, arena_format(&arena, "/v1.45/build?%s", text));
    check(&arena, PODMAN, arena_format(&arena, "/v5.0.0/libpod/build?%s", text));
    const Json *logins = logins_for_podman(&arena, json_parse_reply(&arena, bytes_of(text)), "a.b");
    REQUIRE(!json_is_empty(json_get(logins, "username")) ||
            !json_is_empty(JSON_AT(logins, "a.b", "password")));
    return 0;
}
