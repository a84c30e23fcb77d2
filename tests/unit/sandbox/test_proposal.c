#include "gateway/agents/claude/proposal.h"
#include "tests/unit/sandbox/sample.h"

#include <string.h>

static const Needs on_macos = {
    .hook = "/bin/container-gateway hook",
    .hook_flags = "",
    .sockets = {[ENGINE_DOCKER] = "/p/docker.sock", [ENGINE_PODMAN] = "/p/podman.sock"}};

#define SESSION_START(command)                                                                     \
    "{\"hooks\": {\"SessionStart\": [{\"hooks\": [{\"command\": \"" command "\"}]}]}}"

static Json *propose(const Needs *needs) {
    Json *content = json_new(test_arena, JSON_OBJECT);
    ck_assert_ptr_null(proposal_merge(test_arena, needs, content, &(Merge){0}));
    return content;
}

START_TEST(macos_gets_the_sockets_and_no_port) {
    const Json *network = JSON_AT(propose(&on_macos), "sandbox", "network");
    ck_assert_str_eq(json_encode(test_arena, network),
                     "{\"allowUnixSockets\":[\"/p/docker.sock\",\"/p/podman.sock\"]}");
}

START_TEST(a_second_merge_changes_nothing) {
    Merge merge;
    Json *content = propose(&on_macos);
    const char *before = json_encode(test_arena, content);
    ck_assert_pstr_eq(proposal_merge(test_arena, &on_macos, content, &merge), NULL);
    ck_assert(!merge.changed && !json_first(merge.conflicts));
    ck_assert_str_eq(json_encode(test_arena, content), before);
}

static const struct {
    const char *settings;
    size_t groups;
    bool conflict;
} hook_cases[] = {
    {SESSION_START("echo hello"), 2},
    {SESSION_START("/bin/container-gateway hook --egress off"), 1},
    {SESSION_START("/old/container-gateway hook"), 1, true},
    {SESSION_START("~/.claude/scripts/container-gateway-hook.sh start"), 1, true},
};

START_TEST(no_second_gateway_hook_is_added) {
    Merge merge;
    Json *content = sample_json(hook_cases[_i].settings);
    ck_assert_pstr_eq(proposal_merge(test_arena, &on_macos, content, &merge), NULL);
    ck_assert_uint_eq(json_count(JSON_AT(content, "hooks", "SessionStart")), hook_cases[_i].groups);
    ck_assert((json_get(merge.conflicts, "SessionStart") != NULL) == hook_cases[_i].conflict);
}

START_TEST(a_value_of_another_type_is_not_replaced) {
    Merge merge;
    Json *content = sample_json("{\"sandbox\": {\"network\": {\"allowUnixSockets\": \"/a\"}}}");
    ck_assert_pstr_eq(proposal_merge(test_arena, &on_macos, content, &merge),
                      "`allowUnixSockets` is not a list");
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, macos_gets_the_sockets_and_no_port);
    tcase_add_test(tests, a_second_merge_changes_nothing);
    tcase_add_loop_test(tests, no_second_gateway_hook_is_added, 0, COUNT(hook_cases));
    tcase_add_test(tests, a_value_of_another_type_is_not_replaced);
}
