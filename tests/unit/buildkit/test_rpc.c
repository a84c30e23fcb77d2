/* Messages are written here by field number, so that these tests also check wire.proto. */
#include "policy/buildkit/calls.h"
#include "policy/buildkit/names.h"
#include "policy/buildkit/replies.h"
#include "policy/buildkit/requests.h"
#include "tests/unit/unit.h"

#include <string.h>

#define CONTROL "/moby.buildkit.v1.Control/"
#define BRIDGE "/moby.buildkit.v1.frontend.LLBBridge/"
#define ALL(...) join((const Bytes[]){__VA_ARGS__, {0}})

static Project project;
static Policy policy;
static EngineTraits engine;
static Judge judge;
static Rpc rpc;
static Pairs proxy;

static void set_up(void) {
    project = project_describe(test_arena, "/work/app");
    policy = (Policy){0};
    strings_add(test_arena, &policy.images.pull, "*");
    proxy = (Pairs){0};
    engine = (EngineTraits){.version = VERSION(26, 1, 5)};
}

static Bytes join(const Bytes *parts) {
    Text text = {.arena = test_arena};
    for (; parts->data; parts++)
        text_add_bytes(&text, *parts);
    return (Bytes){text_string(&text), text.length};
}

static Bytes varint(uint64_t value) {
    Text text = {.arena = test_arena};
    for (; value > 127; value >>= 7)
        text_add_char(&text, (char)(value | 128));
    text_add_char(&text, (char)value);
    return text_bytes(&text);
}

static Bytes number(unsigned field, uint64_t value) {
    return ALL(varint(field << 3), varint(value));
}

static Bytes part(unsigned field, Bytes content) {
    return ALL(varint(field << 3 | 2), varint(content.length), content);
}

static Bytes string(unsigned field, const char *text) {
    return part(field, bytes_of(text));
}

static Bytes entry(unsigned field, const char *key, const char *value) {
    return part(field, ALL(string(1, key), string(2, value)));
}

static Bytes target(unsigned field, const char *type, const char *key, const char *value) {
    return part(field, ALL(string(1, type), entry(2, key, value)));
}

static bool call(const char *path, Bytes message) {
    judge = (Judge){test_arena, &policy, &project, &engine};
    rpc = (Rpc){.proxy = proxy};
    Pair headers[] = {{":method", "POST"},
                      {":path", path},
                      {"content-type", "application/grpc"},
                      {"buildkit-controlapi-buildid", "b1"},
                      {"authorization", "secret"}};
    return rpc_route(&judge, &(Pairs){headers, COUNT(headers)}, &rpc) &&
           rpc_judge(&judge, message, &rpc);
}

static bool build(Bytes fields) {
    return call(CONTROL "Solve", ALL(string(1, "b1"), fields));
}

static bool solve(Bytes fields) {
    return call(BRIDGE "Solve", ALL(string(2, "dockerfile.v0"), fields));
}

static Bytes graph(unsigned field, Bytes step) {
    return part(field, part(1, step));
}

static Bytes exec(Bytes process, Bytes fields) {
    return part(2, ALL(part(1, ALL(string(1, "true"), process)), fields));
}

static bool forwards(Bytes wanted) {
    return memmem(rpc.frame.data, rpc.frame.length, wanted.data, wanted.length) != NULL;
}

static const char *renamed(const char *name) {
    return arena_format(test_arena, "%s.%s", name, project.id);
}

#define NONE bytes_of("")
#define LISTED(needs) strings_join(test_arena, &rpc.needs, " ")
#define REFUSED(allowed, wanted)                                                                   \
    do {                                                                                           \
        ck_assert(!(allowed));                                                                     \
        ck_assert_int_eq(judge.verdict.rule, RULE_##wanted);                                       \
    } while (0)

START_TEST(every_method_is_judged_or_explained) {
    for (const RpcMethod *method = rpc_methods; method->path; method++) {
        ck_assert_int_eq(method->kind == RPC_DENY, method->advice != NULL);
        if (method->kind == RPC_DENY)
            REFUSED(call(method->path, NONE), DENIED_ENDPOINT);
        else if (method->kind != RPC_DISCARD)
            ck_assert(!call(method->path, number(99, 1)));
        if (method->kind != RPC_DENY && text_starts(method->path, BRIDGE))
            ck_assert_str_eq(pairs_get(&rpc.headers, "buildkit-controlapi-buildid"), renamed("b1"));
        ck_assert_ptr_null(pairs_get(&rpc.headers, "authorization"));
    }
    REFUSED(call(CONTROL "solve", NONE), UNKNOWN_ENDPOINT);
}

START_TEST(builds_get_the_projects_name) {
    ck_assert(call(CONTROL "Status", string(1, "b1")) && forwards(string(1, renamed("b1"))));
    ck_assert(call(CONTROL "Status", string(1, renamed("b1"))) &&
              forwards(string(1, renamed("b1"))));
    ck_assert(call(CONTROL "UpdateBuildHistory", string(1, "b1")) &&
              forwards(string(1, renamed("b1"))));
    ck_assert(call(CONTROL "ListenBuildHistory", string(2, "b1")) &&
              forwards(string(2, renamed("b1"))));
    ck_assert(build(NONE) && forwards(string(1, renamed("b1"))));
    REFUSED(call(CONTROL "Status", string(1, "b1.0123456789abcdef")), BUILD_OWNER);
    REFUSED(call(CONTROL "Status", NONE), BUILD_OWNER);
    ck_assert(call(CONTROL "Status", string(1, arena_format(test_arena, "%064d", 1))));
    REFUSED(call(CONTROL "Status", string(1, arena_format(test_arena, "%065d", 1))), BUILD_OWNER);
}

START_TEST(history_shows_only_the_projects_builds) {
    Bytes frame, rest = ALL(part(8, string(2, "sha256:aa")), string(99, "kept"));
    Strings blobs = {0};
    ck_assert(!replies_show_event(test_arena, &project, part(2, ALL(string(1, "b1"), rest)), &frame,
                                  &blobs));
    ck_assert_uint_eq(blobs.count, 0);
    ck_assert(replies_show_event(test_arena, &project, part(2, ALL(string(1, renamed("b1")), rest)),
                                 &rpc.frame, &blobs));
    ck_assert(forwards(part(2, ALL(string(1, "b1"), rest))));
    ck_assert_str_eq(strings_join(test_arena, &blobs, " "), "sha256:aa");
}

START_TEST(sessions_are_listed_wherever_they_appear) {
    Bytes local = part(3, ALL(string(1, "local://x"), entry(2, "local.session", "p:s4")));
    ck_assert(build(ALL(string(5, "s1"), string(15, "s2"), entry(7, "local-sessionid:x", "s3"),
                        part(10, ALL(string(1, "x"), graph(2, local))))));
    ck_assert_str_eq(LISTED(sessions), "s1 s2 s3 s4");
    ck_assert(call(BRIDGE "ResolveImageConfig", string(6, "s5")));
    ck_assert_str_eq(LISTED(sessions), "s5");
    ck_assert(call(BRIDGE "ResolveSourceMeta",
                   part(1, ALL(string(1, "oci-layout://x"), entry(2, "oci.session", "s6")))));
    ck_assert_str_eq(LISTED(sessions), "s6");
}

START_TEST(a_session_gets_the_projects_shared_key) {
    judge = (Judge){test_arena, &policy, &project, &engine};
    Pairs headers = {0};
    pairs_add(test_arena, &headers, SESSION_HEADER, "s1");
    pairs_add(test_arena, &headers, "x-docker-expose-session-sharedkey", "app");
    pairs_add(test_arena, &headers, "X-Docker-Expose-Session-Sharedkey", "other");
    ck_assert_str_eq(names_open_session(&judge, &headers), "s1");
    ck_assert_uint_eq(headers.count, 2);
    ck_assert_str_eq(pairs_get(&headers, "X-Docker-Expose-Session-Sharedkey"), renamed("app"));
    pairs_set(test_arena, &headers, SESSION_HEADER, "mine:theirs");
    REFUSED(names_open_session(&judge, &headers), BUILD_OWNER);
}

START_TEST(nothing_reaches_outside_the_container) {
    REFUSED(build(string(9, "network.host")), BUILD_ENTITLEMENT);
    ck_assert_str_eq(rpc.build, renamed("b1"));
    REFUSED(build(number(17, 1)), DENIED_BUILD_PARAMETER);
    REFUSED(build(number(14, 1)), DENIED_BUILD_PARAMETER);
    REFUSED(build(part(12, number(1, 1))), DENIED_BUILD_PARAMETER);
    REFUSED(solve(part(15, number(1, 1))), DENIED_BUILD_PARAMETER);
    REFUSED(solve(entry(3, "force-network-mode", "host")), BUILD_ENTITLEMENT);
    REFUSED(solve(entry(3, "cgroup-parent", "/")), CGROUP_PARENT);
    REFUSED(solve(entry(3, "context:x", "/etc")), HOST_PATH);
    REFUSED(solve(entry(3, "context", "file:///etc")), HOST_PATH);
    REFUSED(solve(entry(3, "label:" LABEL_ROOT, "/")), LABEL_CHECK);
    ck_assert(solve(ALL(entry(3, "force-network-mode", "none"), entry(3, "cgroup-parent", ""),
                        entry(3, "context:x", "docker-image://alpine"))));
}

START_TEST(graphs_are_judged_step_by_step) {
    ck_assert(solve(graph(1, exec(NONE, number(3, 2)))));
    REFUSED(solve(graph(1, exec(NONE, number(3, 1)))), BUILD_ENTITLEMENT);
    REFUSED(solve(graph(1, exec(NONE, number(3, 1 + (1ULL << 32))))), BUILD_ENTITLEMENT);
    REFUSED(build(graph(2, exec(NONE, number(4, 1)))), BUILD_ENTITLEMENT);
    REFUSED(solve(graph(1, exec(NONE, part(6, string(1, "gpu"))))), BUILD_ENTITLEMENT);
    REFUSED(solve(part(13, graph(2, exec(string(10, "/"), NONE)))), CGROUP_PARENT);
    REFUSED(solve(graph(1, exec(string(50, "new"), NONE))), UNKNOWN_FIELD);
    REFUSED(solve(graph(1, part(5, NONE))), DENIED_BUILD_PARAMETER);
    REFUSED(solve(graph(1, part(3, string(1, "file:///etc")))), HOST_PATH);
}

START_TEST(tags_are_taken_out_unless_pushed) {
    ck_assert(build(ALL(string(3, "moby"), entry(4, "name", "app,team/app:1"),
                        target(13, "moby", "name", "app,team/app:1"))));
    ck_assert_str_eq(LISTED(tags), "docker.io/library/app:latest docker.io/team/app:1");
    ck_assert(!forwards(bytes_of("app")));
    ck_assert(build(
        part(13, ALL(string(1, "image"), entry(2, "name", "r.example/a"), entry(2, "push", "")))));
    ck_assert_str_eq(LISTED(pushes), "r.example/a:latest");
    ck_assert_str_eq(LISTED(tags_by_engine), "r.example/a:latest");
    ck_assert(build(target(13, "docker", "name", "alpine")) && !rpc.tags.count);
    REFUSED(build(target(13, "moby", "name", "*")), IMAGE_REFERENCE);
    REFUSED(build(target(13, "moby", "dangling-name-prefix", "alpine")), DENIED_BUILD_PARAMETER);
    REFUSED(build(target(13, "moby", "registry.insecure", "true")), DENIED_BUILD_PARAMETER);
    REFUSED(build(target(13, "newer", "a", "b")), DENIED_BUILD_PARAMETER);
}

START_TEST(the_stored_image_comes_last) {
    Bytes stored = part(13, string(1, "moby")), archive = part(13, string(1, "oci"));
    ck_assert(build(ALL(stored, archive)) && forwards(ALL(stored, archive, stored)));
    ck_assert(build(ALL(archive, stored)) && !forwards(ALL(stored, stored)));
}

START_TEST(caches_are_pulls_and_pushes) {
    ck_assert(build(part(8, ALL(target(4, "registry", "ref", "r.example/out"),
                                target(5, "registry", "ref", "r.example/in"),
                                target(4, "local", "dest", "cache")))));
    ck_assert_str_eq(LISTED(pushes), "r.example/out");
    ck_assert_str_eq(LISTED(pulls), "r.example/in");
    ck_assert(
        solve(entry(3, "cache-imports", "[{\"Type\":\"registry\",\"Attrs\":{\"ref\":\"a\"}}]")));
    ck_assert_str_eq(LISTED(pulls), "a");
    REFUSED(solve(target(12, "s3", "bucket", "b")), DENIED_BUILD_PARAMETER);
    REFUSED(solve(entry(3, "cache-imports", "[{\"Type\":\"gha\"}]")), DENIED_BUILD_PARAMETER);
    REFUSED(solve(entry(3, "cache-imports", "[{\"Type\":\"local\",\"type\":\"s3\"}]")), MALFORMED);
}

START_TEST(an_old_engine_runs_no_frontend_image) {
    ck_assert(call(BRIDGE "Solve", string(2, "gateway.v0")));
    ck_assert(solve(NONE) && !forwards(bytes_of("cmdline")));
    engine.version = VERSION(25, 0, 1);
    REFUSED(call(BRIDGE "Solve", string(2, "gateway.v0")), DENIED_BUILD_PARAMETER);
    ck_assert(solve(NONE) && forwards(bytes_of("cmdline")));
}

START_TEST(the_pull_list_becomes_a_source_policy) {
    ck_assert(build(NONE) && !forwards(bytes_of("docker-image")));
    policy.images.pull.items[0] = "r.example/t[!ab]?/*";
    ck_assert(build(NONE) && forwards(bytes_of("|r\\.example\\/t[^ab].\\/.*)")));
    ck_assert(forwards(
        part(2, ALL(number(1, 1), part(2, ALL(string(1, "^docker-image"), number(2, 2)))))));
    REFUSED(build(part(12, number(1, 1))), DENIED_BUILD_PARAMETER);
    engine.version = VERSION(23, 0, 9);
    REFUSED(build(NONE), IMAGE_PULL);
}

START_TEST(the_proxy_is_a_default) {
    pairs_add(test_arena, &proxy, "HTTP_PROXY", "http://proxy");
    pairs_add(test_arena, &proxy, "NO_PROXY", "localhost");
    ck_assert(solve(entry(3, "build-arg:NO_PROXY", "mine")));
    ck_assert(forwards(entry(3, "build-arg:HTTP_PROXY", "http://proxy")));
    ck_assert(forwards(entry(3, "build-arg:NO_PROXY", "mine")) && !forwards(bytes_of("localhost")));
}

START_TEST(what_go_would_read_differently_is_refused) {
    REFUSED(build(string(1, "b2")), AMBIGUOUS_FIELD);
    REFUSED(build(part(5, (Bytes){"mine\0x", 6})), AMBIGUOUS_FIELD);
    REFUSED(build(ALL(part(8, NONE), part(8, NONE))), AMBIGUOUS_FIELD);
    REFUSED(solve(ALL(entry(3, "target", "a"), entry(3, "target", "b"))), AMBIGUOUS_FIELD);
    REFUSED(solve(graph(1, exec(NONE, ALL(number(3, 1), number(3, 0))))), AMBIGUOUS_FIELD);
    REFUSED(build(bytes_of("\x2a\x7f")), MALFORMED);
    REFUSED(call(BRIDGE "Return", NONE), MALFORMED);
}

START_TEST(unknown_fields_pass_only_if_empty_or_allowed) {
    ck_assert(build(ALL(number(40, 0), string(41, ""))) && !forwards(number(40, 0)));
    REFUSED(build(number(40, 1)), UNKNOWN_FIELD);
    ck_assert_ptr_nonnull(strstr(judge.verdict.detail, "Build.40"));
    REFUSED(solve(entry(3, "newer", "1")), DENIED_BUILD_PARAMETER);
    strings_add(test_arena, &policy.allow.fields, "Build.40");
    strings_add(test_arena, &policy.allow.fields, "newer");
    ck_assert(build(number(40, 1)) && forwards(number(40, 1)));
    ck_assert(solve(entry(3, "newer", "1")));
}

START_TEST(limits_hold) {
    size_t length = 0;
    judge = (Judge){test_arena, &policy, &project, &engine};
    ck_assert(frame_length(&judge, "\0\1\0\0\0", &length) && length == MESSAGE_MAX);
    ck_assert(!frame_length(&judge, "\0\1\0\0\1", &length) && judge.verdict.status == 413);
    judge.verdict = (Verdict){0};
    REFUSED(frame_length(&judge, "\1\0\0\0\0", &length), MALFORMED);

    Text names = {.arena = test_arena};
    for (int i = 0; i < RPC_NEEDS_MAX; i++)
        text_add_format(&names, "%sapp:%d", i ? "," : "", i);
    ck_assert(build(target(13, "moby", "name", text_string(&names))));
    text_add(&names, ",app");
    ck_assert(!build(target(13, "moby", "name", text_string(&names))));
    ck_assert_int_eq(judge.verdict.status, 413);

    Text parts = {.arena = test_arena};
    Bytes empty_input = part(10, NONE);
    while (parts.length < MESSAGE_MAX / 4)
        text_add_bytes(&parts, empty_input);
    REFUSED(build(text_bytes(&parts)), MALFORMED);
}

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, every_method_is_judged_or_explained);
    tcase_add_test(tests, builds_get_the_projects_name);
    tcase_add_test(tests, history_shows_only_the_projects_builds);
    tcase_add_test(tests, sessions_are_listed_wherever_they_appear);
    tcase_add_test(tests, a_session_gets_the_projects_shared_key);
    tcase_add_test(tests, nothing_reaches_outside_the_container);
    tcase_add_test(tests, graphs_are_judged_step_by_step);
    tcase_add_test(tests, tags_are_taken_out_unless_pushed);
    tcase_add_test(tests, the_stored_image_comes_last);
    tcase_add_test(tests, caches_are_pulls_and_pushes);
    tcase_add_test(tests, an_old_engine_runs_no_frontend_image);
    tcase_add_test(tests, the_pull_list_becomes_a_source_policy);
    tcase_add_test(tests, the_proxy_is_a_default);
    tcase_add_test(tests, what_go_would_read_differently_is_refused);
    tcase_add_test(tests, unknown_fields_pass_only_if_empty_or_allowed);
    tcase_add_test(tests, limits_hold);
}
