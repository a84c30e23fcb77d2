#include "gateway/agents/claude/lint.h"
#include "tests/unit/sandbox/sample.h"

#include <string.h>

#define SANDBOX(members) "{\"sandbox\": {" members "}}"
#define SOCKET(path) SANDBOX("\"network\": {\"allowUnixSockets\": [\"" path "\"]}")
#define EXCLUDED(command) SANDBOX("\"excludedCommands\": [\"" command "\"]")
#define ALLOW_READ(path) SANDBOX("\"filesystem\": {\"allowRead\": [\"" path "\"]}")
#define ALL_SOCKETS_HIDING(path)                                                                   \
    SANDBOX("\"network\": {\"allowAllUnixSockets\": true},"                                        \
            "\"filesystem\": {\"denyRead\": [\"" path "\"]}")

static const struct {
    const char *settings, *finding;
} cases[] = {
    {SOCKET("/nowhere/docker.sock"), "allowUnixSockets"},
    {SOCKET("~/machine/default-api.sock"), "allowUnixSockets"},
    {SOCKET("/nowhere/engine"), "allowUnixSockets"},
    {SOCKET("/nowhere/.apache-magpie-local/run/../podman.sock"), "allowUnixSockets"},
    {SOCKET("./.apache-magpie-local/run/docker.sock")},
    {SOCKET("~/agent.sock")},
    {ALL_SOCKETS_HIDING("/nowhere/engine/socket"), "allowAllUnixSockets"},
    {ALL_SOCKETS_HIDING("/nowhere/engine")},
    {EXCLUDED("docker"), "excludedCommands"},
    {EXCLUDED("docker compose *"), "excludedCommands"},
    {EXCLUDED("/usr/bin/podman:*"), "excludedCommands"},
    {EXCLUDED("dockerfile-lint")},
    {ALLOW_READ("~/.docker/"), "allowRead"},
    {ALLOW_READ(HOME "/.docker/**"), "allowRead"},
    {"{\"permissions\": {\"allow\": [\"Read(~/.docker/**)\"]}}", "permissions.allow"},
    {ALLOW_READ("~/.docker/cli-plugins")},
};

START_TEST(finds_only_what_goes_round_the_gateway) {
    Settings settings = sample_settings(ROOT, cases[_i].settings);
    Denials denials = sample_denials(&settings);
    Strings engines = {0}, own = {0};
    strings_add(test_arena, &engines, "/nowhere/engine/socket");
    Strings findings = lint_settings(test_arena, &settings, &denials, &engines, &own);
    ck_assert_uint_eq(findings.count, cases[_i].finding ? 1 : 0);
    if (cases[_i].finding)
        ck_assert(strstr(findings.items[0], cases[_i].finding));
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, finds_only_what_goes_round_the_gateway, 0, COUNT(cases));
}
