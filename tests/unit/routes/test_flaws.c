#include "policy/flaws.h"
#include "tests/unit/unit.h"

static const struct {
    FlawId flaw;
    EngineKind kind;
    const char *version;
    bool affected;
} cases[] = {
    {FLAW_DECOMPRESSOR, ENGINE_DOCKER, "29.5.0", true},
    {FLAW_DECOMPRESSOR, ENGINE_DOCKER, "29.5.1", false},
    {FLAW_DECOMPRESSOR, ENGINE_PODMAN, "5.8.2", false},
    {FLAW_DECOMPRESSOR, ENGINE_DOCKER, "dev", true},
    {FLAW_READ_ONLY_RACE, ENGINE_DOCKER, "29.9.9", true},
    {FLAW_READ_ONLY_RACE, ENGINE_DOCKER, "29.10.1", false},
    {FLAW_OWNER_LOOKUP, ENGINE_DOCKER, "23.0.6", false},
    {FLAW_OWNER_LOOKUP, ENGINE_DOCKER, "26.1.5+dfsg1", true},
    {FLAW_PODMAN_LOAD, ENGINE_PODMAN, "5.8.6", true},
    {FLAW_PODMAN_LOAD, ENGINE_PODMAN, "5.8.7", false},
    {FLAW_PODMAN_LOAD, ENGINE_PODMAN, "6.0.0-rc1", true},
    {FLAW_PODMAN_LOAD, ENGINE_PODMAN, "6.1.2", false},
    {FLAW_VOLUME_IMPORT, ENGINE_PODMAN, "5.8.1", true},
    {FLAW_VOLUME_IMPORT, ENGINE_PODMAN, "5.8.2", false},
};

START_TEST(a_flaw_affects_its_releases) {
    EngineTraits engine = {.kind = cases[_i].kind, .version = version_parse(cases[_i].version)};
    ck_assert(flaw_affects(&flaws[cases[_i].flaw], &engine) == cases[_i].affected);
}

START_TEST(a_closed_route_names_the_upgrade_and_the_policy_key) {
    EngineTraits engine = {ENGINE_PODMAN, VERSION(5, 7, 0), .version_text = "5.7.0"};
    Policy *policy = arena_alloc(test_arena, sizeof *policy);
    Judge judge = {test_arena, policy, .engine = &engine};
    ck_assert(!flaw_admit(&judge, FLAW_VOLUME_IMPORT, "do without"));
    ck_assert_int_eq(judge.verdict.rule, RULE_ENGINE_FLAW);
    ck_assert_ptr_nonnull(strstr(judge.verdict.detail, "upgrade to Podman 5.8.2"));
    ck_assert_ptr_nonnull(strstr(judge.verdict.detail, "CVE-2025-11395 to allow.engine-flaws"));
    strings_add(test_arena, &policy->allow.engine_flaws, flaw_named("cve-2025-11395"));
    ck_assert(flaw_admit(&judge, FLAW_VOLUME_IMPORT, "do without"));
}

START_TEST(a_mended_docker_needs_no_pause) {
    EngineTraits engine = {ENGINE_DOCKER, VERSION(29, 10, 0)};
    Judge judge = {test_arena, arena_alloc(test_arena, sizeof(Policy)), .engine = &engine};
    ck_assert_int_eq(flaw_needing_freeze(&judge), FLAW_READ_ONLY_RACE);
    engine.version = VERSION(29, 10, 1);
    ck_assert_int_eq(flaw_needing_freeze(&judge), FLAW_COUNT);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_flaw_affects_its_releases, 0, COUNT(cases));
    tcase_add_test(tests, a_closed_route_names_the_upgrade_and_the_policy_key);
    tcase_add_test(tests, a_mended_docker_needs_no_pause);
}
