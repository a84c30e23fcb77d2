#include "policy/config/file.h"
#include "tests/unit/unit.h"

#include <string.h>

static bool is_app(const char *path, void *data) {
    (void)data;
    return text_equals(path, "/home/u/app");
}

/* The effective policy as JSON, or the problem as a JSON string. */
static Json *outcome(Bytes text) {
    Policy *policy = policy_new();
    PolicyFile file = {.name = "p.yaml", .text = text, .home = "/home/u", .is_project = is_app};
    const char *problem = policy_read(test_arena, &file, policy);
    const char *encoded = json_encode(test_arena, problem ? json_new_string(test_arena, problem)
                                                          : policy_show(test_arena, policy));
    policy_unref(policy);
    return json_parse_reply(test_arena, bytes_of(encoded));
}

static const struct {
    const char *text, *section, *key, *value;
} good[] = {
    {"", "images", "pull", "[\"*\"]"},
    {"# nothing\n---\n", NULL, "unpinned-binds", "\"refuse\""},
    {"unpinned-binds: Recheck\n---\n", NULL, "unpinned-binds", "\"recheck\""},
    {"\xef\xbb\xbfhidden-paths:\r\n  - .env\r\n\r\n", NULL, "hidden-paths", "[\".env\"]"},
    {"hidden-paths:\nallow:\n", NULL, "hidden-paths", "[]"},
    {"hidden-paths: [my notes, 'a#b', ~/x]", NULL, "hidden-paths",
     "[\"my notes\",\"a#b\",\"/home/u/x\"]"},
    {"hidden-paths: &both [a]\nprotected-paths: *both", NULL, "protected-paths", "[\"a\"]"},
    {"writable-paths: [.vscode]", NULL, "writable-paths", "[\".vscode\"]"},
    {"extra-bind-roots: [/srv, {path: ~/m, read-only: Yes}]", NULL, "extra-bind-roots",
     "[{\"path\":\"/srv\",\"read-only\":false},{\"path\":\"/home/u/m\",\"read-only\":true}]"},
    {"allow: {capabilities: [cap_sys_ptrace, Net_Admin]}", "allow", "capabilities",
     "[\"SYS_PTRACE\",\"NET_ADMIN\"]"},
    {"allow: {publish-addresses: ['0:0::0', 10.0.0.1]}", "allow", "publish-addresses",
     "[\"::\",\"10.0.0.1\"]"},
    {"allow: {devices: [nvidia.com/gpu=all]}", "allow", "devices", "[\"nvidia.com/gpu=all\"]"},
    {"shared: {volumes: [cache-*]}", "shared", "volumes", "[\"cache-*\"]"},
    {"images: {pull: []}", "images", "pull", "[]"},
    {"images: {pull: [a]}\nprojects: {~/app: {images: {pull: [b]}}}", "images", "pull",
     "[\"a\",\"b\"]"},
    {"projects: {~/app: {images: {pull: [b]}}}", "images", "pull", "[\"b\"]"},
    {"projects: {~/other: {images: {pull: [b]}}}", "images", "pull", "[\"*\"]"},
    {"projects: {~/app: {limits: {pids: 5}}}\nlimits: {pids: 9}", "limits", "pids", "5"},
    {"limits: {pids: 9}\nprojects: {~/app: {limits: {pids: none}}}", "limits", "pids", "\"none\""},
    {"limits: {memory: 1.5 GiB}", "limits", "memory", "\"1536m\""},
    {"limits: {memory: 8GB}", "limits", "memory", "\"8g\""},
    {"limits: {memory: 7000000}", "limits", "memory", "\"7000000\""},
    {"limits: {cpus: 0.29}", "limits", "cpus", "0.29"},
    {"limits: {containers: '100'}", "limits", "containers", "100"},
};

START_TEST(reads_the_value) {
    const Json *shown = outcome(bytes_of(good[_i].text));
    ck_assert_pstr_eq(json_text(shown), NULL);
    const Json *section = good[_i].section ? json_get(shown, good[_i].section) : shown;
    ck_assert_str_eq(json_encode(test_arena, json_get(section, good[_i].key)), good[_i].value);
}
END_TEST

static const struct {
    const char *text, *place, *cause;
} bad[] = {
    {"\nextra_bind_root: []", "p.yaml:2: ", "nearest valid key is `extra-bind-roots`"},
    {"Limits: {}", "p.yaml:1: ", "nearest valid key is `limits`"},
    {"allow:\ncapabilities: []", "p.yaml:2: ", "belongs under `allow`"},
    {"allow:\n  hidden-paths: []", "p.yaml:2: ", "belongs at the top level"},
    {"extra-bind-roots: [{path: /a, readonly: true}]", "p.yaml:1: ", "`read-only`"},
    {"extra-bind-roots: [{read-only: true}]", "p.yaml:1: ", "no `path`"},
    {"extra-bind-roots: [{path: /a, read-only: maybe}]", "p.yaml:1: ", "true or false"},
    {"extra-bind-roots: [data]", "p.yaml:1: ", "starts with / or ~/"},
    {"extra-bind-roots: [$HOME/data]", "p.yaml:1: ", "variables are not expanded"},
    {"hidden-paths: [a]\nhidden-paths: [b]", "p.yaml:2: ", "appears twice"},
    {"hidden-paths: .env, .netrc", "p.yaml:1: ", "must be a list"},
    {"hidden-paths:\n  - a\n    - b", "p.yaml:2: ", "runs on to the next line"},
    {"hidden-paths:\n  - a,\n  - b", "p.yaml:2: ", "comma"},
    {"hidden-paths: [\u201c.env\u201d]", "p.yaml:1: ", "curly quote"},
    {"hidden-paths: [\"a\\0b\"]", "p.yaml:1: ", "control character"},
    {"hidden-paths: [*.pem]", "p.yaml:1: ", "in quotes"},
    {"hidden-paths: [../x]", "p.yaml:1: ", "without .."},
    {"hidden-paths:\n  -\n", "p.yaml:2: ", "found nothing"},
    {"allow:\n\tpush: []", "p.yaml:2: ", "not tabs"},
    {"# a\n# caf\xe9 \n", "p.yaml:2: ", "UTF-8"},
    {"limits:\n  cpus:4", "p.yaml:2: ", "space after each colon"},
    {"limits: {}\n---\nallow: {}", "p.yaml:3: ", "second document"},
    {"allow: {capabilities: [SYS_TRACE]}", "p.yaml:1: ", "one Linux capability"},
    {"allow: {publish-addresses: [10.0.0.0/8]}", "p.yaml:1: ", "an IP address"},
    {"images:\n  pull:\n", "p.yaml:2: ", "write []"},
    {"limits: {memory: 8}", "p.yaml:1: ", "at least 6m"},
    {"limits: {memory: 8 gigs}", "p.yaml:1: ", "found `8 gigs`"},
    {"limits: {memory: 99999999t}", "p.yaml:1: ", "memory: expected"},
    {"limits:\n  cpus: 1,5", "p.yaml:2: ", "such as 4 or 1.5"},
    {"limits: {pids: 4.096}", "p.yaml:1: ", "whole number"},
    {"limits: {containers: 0}", "p.yaml:1: ", "above 0"},
    {"unpinned-binds: allow", "p.yaml:1: ", "refuse or recheck"},
    {"version: 2", "p.yaml:1: ", "only format"},
    {"projects:\n  ~/other:\n    limts: {}", "p.yaml:3: ", "`limits`"},
    {"projects: &loop {~/app: {projects: *loop}}", "p.yaml:1: ", "cannot hold `projects`"},
    {"- a", "p.yaml:1: ", "`key: value`"},
};

START_TEST(names_the_cause) {
    const char *problem = json_text_or(outcome(bytes_of(bad[_i].text)), "accepted");
    ck_assert_msg(text_starts(problem, bad[_i].place) && strstr(problem, bad[_i].cause), "%s: %s",
                  bad[_i].text, problem);
}
END_TEST

static const char *problem_with_repeats(const char *start, const char *piece, int count,
                                        const char *end) {
    Text text = {.arena = test_arena};
    text_add(&text, start);
    while (count--)
        text_add(&text, piece);
    text_add(&text, end);
    return json_text(outcome(text_bytes(&text)));
}

START_TEST(limits_hold_exactly) {
    ck_assert_pstr_eq(problem_with_repeats("hidden-paths: [", "a,", POLICY_VALUES_MAX - 1, "]"),
                      NULL);
    ck_assert_pstr_eq(problem_with_repeats("hidden-paths: [", "a,", POLICY_VALUES_MAX, "]"),
                      "p.yaml:1: more than 20000 keys and entries");
    ck_assert_pstr_eq(problem_with_repeats("", "[", POLICY_FILE_MAX, ""),
                      "p.yaml:1: nested deeper than 16");
    ck_assert_pstr_eq(problem_with_repeats("hidden-paths: [", "a", 1024, "]"), NULL);
    ck_assert(text_ends(problem_with_repeats("hidden-paths: [", "a", 1025, "]"), "1024 bytes"));
}
END_TEST

START_TEST(reads_utf16) {
    static const char saved[] = "\xff\xfel\0i\0m\0i\0t\0s\0:\0 \0{\0p\0i\0d\0s\0:\0 \0"
                                "7\0}\0";
    const Json *shown = outcome((Bytes){saved, sizeof saved - 1});
    ck_assert_int_eq(json_integer_or(JSON_AT(shown, "limits", "pids"), 0), 7);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, reads_the_value, 0, COUNT(good));
    tcase_add_loop_test(tests, names_the_cause, 0, COUNT(bad));
    tcase_add_test(tests, limits_hold_exactly);
    tcase_add_test(tests, reads_utf16);
}
