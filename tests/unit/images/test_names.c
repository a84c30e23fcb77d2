#include "policy/images/logins.h"
#include "policy/images/names.h"
#include "tests/unit/images/setting.h"
#include "tests/unit/unit.h"

static const Pair spellings[] = {
    {"alpine", "docker.io/library/alpine:latest"},
    {"docker:dind", "docker.io/library/docker:dind"},
    {"index.docker.io/alpine:3", "docker.io/library/alpine:3"},
    {"team/a__b--c.d", "docker.io/team/a__b--c.d:latest"},
    {"localhost/app", "localhost/app:latest"},
    {"localhost:5000", "docker.io/library/localhost:5000"},
    {"[::1]:5000/app:V_1", "[::1]:5000/app:V_1"},
    {"a.b/c@sha256:" SOME_ID, "a.b/c@sha256:" SOME_ID},
    {"", NULL},
    {"Alpine", NULL},
    {"a//b", NULL},
    {"a/../b", NULL},
    {"a___b", NULL},
    {"a:", NULL},
    {"a:-1", NULL},
    {"a b", NULL},
    {"a@sha256:12", NULL},
    {SOME_ID, NULL},
    {"sha256:" SOME_ID, NULL},
    {"oci:image", NULL},
    {"dir:5000/a", NULL},
    {"docker://alpine", NULL},
};

static ImageName name_of(const char *text) {
    ImageName name;
    ck_assert(reference_parse(test_arena, text, &name));
    return name;
}

START_TEST(references_are_normalised_or_refused) {
    ImageName name;
    bool parsed = reference_parse(test_arena, spellings[_i].key, &name);
    ck_assert_pstr_eq(parsed ? reference_full(test_arena, &name) : NULL, spellings[_i].value);
}
END_TEST

static const struct {
    const char *pattern, *text;
    bool matches;
} globs[] = {
    {"alpine", "docker.io/library/alpine:3", true},
    {"alpine:3*", "alpine:3.20", true},
    {"alpine:3*", "alpine", false},
    {"team/*", "team/app:1", true},
    {"docker.io/*", "alpine", true},
    {"registry.example/team/*", "registry.example/team/a/b:1", true},
    {"registry.example/team/*", "docker.io/registry.example/team/a", false},
    {"registry.example/*", "docker.io/library/registry.example/a", false},
    {"team/*", "evil.example/team/app", false},
};

START_TEST(patterns_match_either_spelling) {
    const char *pattern = globs[_i].pattern;
    ImageName name = name_of(globs[_i].text);
    ck_assert_int_eq(reference_matches(test_arena, &name, &(Strings){&pattern, 1}),
                     globs[_i].matches);
}
END_TEST

START_TEST(podman_prefers_its_local_name) {
    const char *all[] = {"quay.io/team/app:1", "docker.io/library/app:1", "localhost/app:1"};
    const Judge *podman = &setting_new(test_arena, PODMAN)->judge;
    for (size_t count = 1; count <= COUNT(all); count++)
        ck_assert_pstr_eq(names_matching_tag(podman, &(Strings){all, count}, "app:1"),
                          all[count - 1]);
    const Judge *docker = &setting_new(test_arena, DOCKER)->judge;
    ck_assert_ptr_null(names_matching_tag(docker, &(Strings){all, 1}, "app:1"));
}
END_TEST

START_TEST(only_the_loopback_may_skip_tls) {
    Judge *judge = &setting_new(test_arena, PODMAN)->judge;
    ck_assert(names_may_skip_tls(judge, "localhost:5000") &&
              names_may_skip_tls(judge, "127.0.0.2"));
    ck_assert(!names_may_skip_tls(judge, "127.0.0.1.example") &&
              !names_may_skip_tls(judge, "localhost.example"));
}
END_TEST

#define ANONYMOUS "{\"username\":\"\",\"password\":\"anonymous\"}"
#define LOGIN "{\"username\":\"u\",\"password\":\"p\"}"

static const Pair logins[] = {
    {"null", "{\"docker.io\":" ANONYMOUS "}"},
    {"{}", "{\"docker.io\":" ANONYMOUS "}"},
    {"{\"identitytoken\":\"t\"}", "{\"docker.io\":" ANONYMOUS "}"},
    {"{\"docker.io\":{}}", "{\"docker.io\":" ANONYMOUS "}"},
    {LOGIN, "{\"docker.io\":" LOGIN "}"},
    {"{\"https://index.docker.io/v1/\":" LOGIN "}", "{\"docker.io\":" LOGIN "}"},
    {"{\"a.b/team\":" LOGIN "}", "{\"docker.io\":" ANONYMOUS ",\"a.b/team\":" LOGIN "}"},
};

START_TEST(podman_always_gets_a_login_for_the_registry) {
    const Json *sent = json_parse_reply(test_arena, bytes_of(logins[_i].key));
    ck_assert_str_eq(json_encode(test_arena, logins_for_podman(test_arena, sent, DOCKER_HUB)),
                     logins[_i].value);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, references_are_normalised_or_refused, 0, COUNT(spellings));
    tcase_add_loop_test(tests, patterns_match_either_spelling, 0, COUNT(globs));
    tcase_add_test(tests, podman_prefers_its_local_name);
    tcase_add_test(tests, only_the_loopback_may_skip_tls);
    tcase_add_loop_test(tests, podman_always_gets_a_login_for_the_registry, 0, COUNT(logins));
}
