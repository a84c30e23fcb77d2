#include "common/base/shell.h"
#include "gateway/daemon/configuration.h"
#include "gateway/daemon/control.h"
#include "tests/unit/unit.h"

static const char *read_one(const char *name, const char *value, ServeOptions *options) {
    Pairs flags = {0};
    pairs_add(test_arena, &flags, name, value);
    return serve_options_read(test_arena, "/home/u", &flags, options);
}

START_TEST(defaults) {
    ServeOptions options;
    ck_assert_pstr_eq(read_one("project", "/elsewhere", &options), NULL);
    ck_assert_uint_eq(options.flags.count, 0);
    ck_assert(options.seeks[ENGINE_DOCKER] && options.seeks[ENGINE_PODMAN]);
    ck_assert_uint_eq(options.idle_timeout, 14400000);
    ck_assert_uint_eq(options.backend_timeout, 60000);
    ck_assert_int_eq(options.egress.mode, EGRESS_IF_AVAILABLE);
    ck_assert_int_eq(options.egress.port, 8899);
}
END_TEST

START_TEST(values) {
    ServeOptions options;
    read_one("backend", "podman", &options);
    ck_assert(!options.seeks[ENGINE_DOCKER] && options.seeks[ENGINE_PODMAN]);
    read_one("idle-timeout", "1.5", &options);
    ck_assert_uint_eq(options.idle_timeout, 1500);
    read_one("log-level", "DEBUG", &options);
    ck_assert_int_eq(options.log_level, LOG_DEBUG);
    read_one("docker-socket", "unix:///x/d.sock", &options);
    ck_assert_pstr_eq(options.engine_sockets[ENGINE_DOCKER], "/x/d.sock");
    read_one("extra-bind-root", "~/a=b", &options);
    Pairs again = serve_flags_decode(test_arena, serve_flags_encode(test_arena, &options.flags));
    ck_assert_pstr_eq(pairs_get(&again, "extra-bind-root"), "/home/u/a=b");
}
END_TEST

static const Pair refused[] = {
    {"backend", "lxc"},       {"idle-timeout", "-1"},       {"idle-timeout", "4h"},
    {"idle-timeout", "1e99"}, {"idle-timeout", "0.0001"},   {"backend-timeout", "0"},
    {"log-level", "loud"},    {"egress", "maybe"},          {"egress-port", "65536"},
    {"egress-host", "a:80"},  {"egress-host", "a\r\nX: y"}, {"podman-socket", "tcp://a:1"},
};

START_TEST(bad_value_names_its_flag) {
    ServeOptions options;
    ck_assert(text_starts(read_one(refused[_i].key, refused[_i].value, &options),
                          arena_format(test_arena, "--%s: expected ", refused[_i].key)));
}
END_TEST

START_TEST(quotes_for_a_shell) {
    ck_assert_str_eq(shell_quote(test_arena, "unix:///a/b.sock"), "unix:///a/b.sock");
    ck_assert_str_eq(shell_quote(test_arena, ""), "''");
    ck_assert_str_eq(shell_quote(test_arena, "it's $(x)"), "'it'\\''s $(x)'");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, defaults);
    tcase_add_test(tests, values);
    tcase_add_loop_test(tests, bad_value_names_its_flag, 0, COUNT(refused));
    tcase_add_test(tests, quotes_for_a_shell);
}
