#include "common/system/files.h"
#include "policy/routes/request.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>

static const EngineTraits podman = {.kind = ENGINE_PODMAN,
                                    .libpod = true,
                                    .version = VERSION(5, 8, 2),
                                    .api_version = VERSION(1, 44, 0),
                                    .api_version_text = "1.44"};

static const EngineTraits docker = {
    .version = VERSION(28, 5, 2), .api_version = VERSION(1, 51, 0), .api_version_text = "1.51"};
static const EngineTraits old_podman = {
    .kind = ENGINE_PODMAN, .libpod = true, .version = VERSION(4, 3, 1), .api_version_text = "1.41"};
static const EngineTraits later_podman = {
    .kind = ENGINE_PODMAN, .libpod = true, .version = VERSION(7, 0, 0)};
static const EngineTraits later_docker = {.api_version = VERSION(1, 60, 0)};

/* The forwarded target, or the rule's name, or the status. */
static const char *outcome_on(const EngineTraits *engine, const char *method, const char *target,
                              const Pairs *headers, Request *request) {
    Judge judge = {.arena = test_arena, .engine = engine};
    if (request_route(&judge, method, target, headers, request) &&
        request_judge_query(&judge, request))
        return request_target(&judge, request);
    return judge.verdict.rule ? rule_name(judge.verdict.rule)
                              : arena_format(test_arena, "%d", judge.verdict.status);
}

static const char *outcome(const char *method, const char *target, const Pairs *headers,
                           Request *request) {
    return outcome_on(&podman, method, target, headers, request);
}

static const char *const targets[][3] = {
    {"GET", "/containers/json?ALL=yes&size=None&later=0",
     "/v1.44/containers/json?all=true&size=false"},
    {"GET", "/libpod/containers/json?external=true", "/v5.8.2/libpod/containers/json"},
    {"GET", "/v1.041/containers/%2Fweb/json", "/v1.41/containers/web/json"},
    {"GET", "/v5.0.0-dev/libpod/_ping", "/v5.0.0/libpod/_ping"},
    {"GET", "/events?Filters={\"type\":[\"a\"]}",
     "/v1.44/events?filters=%7B%22type%22%3A%7B%22a%22%3Atrue%7D%7D"},
    {"POST", "/containers/create?name=a&Cmd=x&Cmd=y", "/v1.44/containers/create?name=a"},
    {"POST", "/containers/a/attach?detachkeys=", "/v1.44/containers/a/attach?detachKeys="},
    {"GET", "/containers/a/top?ps_args=-o+pid,comm",
     "/v1.44/containers/a/top?ps_args=-o%20pid%2Ccomm"},
    {"DELETE", "/containers/a?link=False&force=1&force=true", "/v1.44/containers/a?force=true"},
    {"GET", "/v1.23/containers/json", "api-version"},
    {"POST", "/v1.023/containers/a/start", "api-version"},
    {"POST", "/containers/create?name=a&NAME=b", "ambiguous-field"},
    {"DELETE", "/containers/a?link=1", "denied-query"},
    {"GET", "/containers/a/top?ps_args=-o+uid=PID", "denied-query"},
    {"GET", "/containers/a/top?ps_args=eww", "denied-query"},
    {"GET", "/containers/json?x=/libpod/", "/v1.44/containers/json"},
    {"GET", "/containers/a%2F..%2Fb/json", "malformed"},
    {"GET", "/containers/../json", "malformed"},
    {"GET", "/containers/a%00/json", "malformed"},
    {"GET", "/images/a/../../containers/b/json", "malformed"},
    {"GET", "/containers/a/b/json", "unknown-endpoint"},
    {"GET", "//containers/json", "unknown-endpoint"},
    {"GET", "/%63ontainers/json", "unknown-endpoint"},
    {"GET", "/pods/json", "unknown-endpoint"},
    {"POST", "/plugins/pull", "denied-endpoint"},
    {"POST", "/v4.0.0/libpod/play/kube", "denied-endpoint"},
    {"GET", "/containers/a/attach/ws", "denied-endpoint"},
    {"GET", "/containers/json?all=1;size=1", "400"},
    {"GET", "/containers/json?all=%zz", "400"},
    {"GET", "/containers/json?limit=many", "400"},
    {"GET", "/containers/json?filters=[]", "400"},
    {"GET", "http://engine/info", "400"},
};

START_TEST(judges_targets) {
    Request request;
    ck_assert_str_eq(outcome(targets[_i][0], targets[_i][1], &(Pairs){0}, &request),
                     targets[_i][2]);
}

/* The query that is forwarded, or the rule's name, or the status. */
static const struct {
    const EngineTraits *engine;
    const char *method, *target, *outcome;
} queries[] = {
    {&podman, "POST", "/libpod/images/prune?all=garbage", "400"},
    {&podman, "POST", "/libpod/images/prune?all=no", "400"},
    {&podman, "POST", "/libpod/images/prune?all=on", "?all=true"},
    {&podman, "POST", "/libpod/images/prune?all=1&all=0", "?all=false"},
    {&podman, "POST", "/libpod/images/prune?all=1&all=", ""},
    {&podman, "POST", "/images/prune?all=1", ""},
    {&docker, "POST", "/images/prune?all=1", ""},
    {&docker, "DELETE", "/images/a?force=0&force=1", "?force=false"},
    {&docker, "DELETE", "/images/a?force=&force=1", "?force="},
    {&docker, "DELETE", "/images/a?Force=1&ignore=1", ""},
    {&docker, "DELETE", "/images/a?force=+No%09", "?force=false"},
    {&docker, "DELETE", "/images/a?force=off", "?force=true"},
    {&docker, "DELETE", "/images/a?force=%C2%A0", "400"},
    {&docker, "DELETE", "/v1.49/images/a?platforms=x", ""},
    {&podman, "DELETE", "/images/a?FORCE=garbage", "?force=true"},
    {&old_podman, "DELETE", "/images/a?force=garbage", "400"},
    {&docker, "POST", "/build?dockerfile=a&dockerfile=b", "?dockerfile=a"},
    {&podman, "POST", "/build?dockerfile=a&dockerfile=b", "?dockerfile=a"},
    {&podman, "POST", "/build?target=a&target=b", "?target=b"},
    {&podman, "POST", "/build?volume=/:/host", "denied-build-parameter"},
    {&docker, "POST", "/build?volume=/:/host", ""},
    {&podman, "POST", "/libpod/build?compressionFormat=gzip&forceCompressionFormat=1",
     "?compressionFormat=gzip&forceCompressionFormat=true"},
    {&docker, "POST", "/containers/a/start?checkpoint-dir=/etc", "denied-query"},
    {&docker, "GET", "/events?type=remove", ""},
    {&later_docker, "GET", "/v1.51/events?type=remove", ""},
    {&later_docker, "POST", "/containers/prune?dryrun=1", "denied-query"},
    {&later_podman, "POST", "/libpod/containers/prune?dryrun=1", "denied-query"},
    {&later_podman, "POST", "/libpod/containers/prune?dryrun=false", ""},
};

START_TEST(reads_a_query_as_its_engine_does) {
    Request request;
    const char *result = outcome_on(queries[_i].engine, queries[_i].method, queries[_i].target,
                                    &(Pairs){0}, &request);
    ck_assert_str_eq(*result == '/' ? result + strcspn(result, "?") : result, queries[_i].outcome);
}

static void check_row(const Route *route) {
    const char *method =
        route->methods ? strings_split(test_arena, route->methods, ' ').items[0] : "GET";
    Text target = {.arena = test_arena};
    text_add(&target, route->flags & ROUTE_LIBPOD_ONLY ? "/libpod/" : "/");
    for (const char *at = route->path; *at; at++)
        text_add_char(&target, strchr("{}*", *at) ? 'x' : *at);
    Request request;
    const char *result = outcome(method, text_string(&target), &(Pairs){0}, &request);
    if (route->action == ACTION_DENY)
        ck_assert_msg(route->advice && text_equals(result, "denied-endpoint"), "%s", route->path);
    else
        ck_assert_msg(request.route == route, "%s %s is shadowed", method, route->path);
}

START_TEST(every_row_can_be_reached) {
    for (size_t i = 0; route_tables[i]; i++)
        for (const Route *route = route_tables[i]; route->path; route++)
            check_row(route);
}

START_TEST(passes_only_the_headers_that_the_route_needs) {
    Pairs headers = {0};
    pairs_add(test_arena, &headers, "X-Registry-Auth", "e30=");
    pairs_add(test_arena, &headers, "Content-Type", "application/x-www-form-urlencoded");
    Request request;
    outcome("PUT", "/containers/a/archive", &headers, &request);
    ck_assert_uint_eq(request.headers.count, 1);
    ck_assert_str_eq(pairs_get(&request.headers, "Content-Type"), "application/x-tar");
}

START_TEST(routes_what_real_clients_send) {
    glob_t files;
    ck_assert_int_eq(glob(TESTS_DIRECTORY "/fixtures/requests/*.jsonl", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        Bytes content;
        ck_assert_int_eq(file_read(test_arena, AT_FDCWD, files.gl_pathv[i], 0, SIZE_MAX, &content),
                         0);
        Strings lines = strings_split(test_arena, content.data, '\n');
        for (size_t j = 0; j + 1 < lines.count; j++) {
            const Json *sent = json_parse_reply(test_arena, bytes_of(lines.items[j]));
            Pairs headers = {0};
            JSON_EACH(header, json_get(sent, "headers"))
                pairs_add(test_arena, &headers, header->key, header->text);
            const char *target = json_text(json_get(sent, "target"));
            Request request;
            const char *result =
                outcome_on(strstr(files.gl_pathv[i], "-podman") ? &podman : &docker,
                           json_text(json_get(sent, "method")), target, &headers, &request);
            ck_assert_msg(*result == '/', "%s: %.300s", result, target);
        }
    }
    globfree(&files);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, judges_targets, 0, COUNT(targets));
    tcase_add_loop_test(tests, reads_a_query_as_its_engine_does, 0, COUNT(queries));
    tcase_add_test(tests, every_row_can_be_reached);
    tcase_add_test(tests, passes_only_the_headers_that_the_route_needs);
    tcase_add_test(tests, routes_what_real_clients_send);
}
