#include "common/base/moment.h"
#include "policy/routes/prune_filter.h"
#include "tests/unit/unit.h"

static const struct {
    const char *text;
    double moment;
} moments[] = {
    {"1700000000.5", 1700000000.5},
    {"1h30m", 100000 - 5400},
    {"1.5s", 100000 - 1.5},
    {"250ms", 100000 - 0.25},
    {"2023-11-14T22:13:20Z", 1700000000},
    {"2023-11-14T23:43:20.25+01:30", 1700000000.25},
    {"2023-11-14T17:13:20-05:00", 1700000000},
};

START_TEST(reads_moments) {
    double moment = 0;
    ck_assert(moment_parse(moments[_i].text, 100000, &moment));
    ck_assert_double_eq_tol(moment, moments[_i].moment, 1e-3);
}

START_TEST(rejects_other_text) {
    static const char *const texts[] = {"", "soon", "1d", "h", "inf", "1e9", "2023-11-14Tx"};
    for (size_t i = 0; i < COUNT(texts); i++)
        ck_assert_msg(!moment_parse(texts[i], 0, &(double){0}), "%s", texts[i]);
}

static const EngineTraits docker = {.api_version = VERSION(1, 45, 0)};
static const EngineTraits podman = {
    .kind = ENGINE_PODMAN, .libpod = true, .version = VERSION(6, 0, 0)};

static bool read_on(const EngineTraits *engine, const char *target, PruneFilter *filter) {
    Judge judge = {.arena = test_arena, .engine = engine};
    Request request;
    ck_assert(request_route(&judge, "POST", target, &(Pairs){0}, &request) &&
              request_judge_query(&judge, &request));
    return prune_filter_read(&judge, &request, 1000, filter);
}

static bool read_filter(const char *target, PruneFilter *filter) {
    return read_on(&docker, target, filter);
}

static bool selects(const PruneFilter *filter, const char *labels, int created) {
    return prune_filter_selects(filter, json_parse_reply(test_arena, bytes_of(labels)),
                                json_new_integer(test_arena, created));
}

START_TEST(needs_every_condition) {
    PruneFilter filter;
    ck_assert(
        read_filter("/containers/prune?filters={\"label\":[\"a=1\",\"b\"],\"label!\":[\"keep\"],"
                    "\"until\":[\"100s\"]}",
                    &filter));
    ck_assert(selects(&filter, "{\"a\":\"1\",\"b\":\"\"}", 899));
    ck_assert(!selects(&filter, "{\"a\":\"1\",\"b\":\"\"}", 900));
    ck_assert(!selects(&filter, "{\"a\":\"2\",\"b\":\"\"}", 0));
    ck_assert(!selects(&filter, "{\"a\":\"1\"}", 0));
    ck_assert(!selects(&filter, "{\"a\":\"1\",\"b\":\"\",\"keep\":\"\"}", 0));
    ck_assert(!read_filter("/containers/prune?filters={\"name\":[\"a\"]}", &filter));
}

START_TEST(takes_named_volumes_as_docker_does) {
    PruneFilter filter;
    ck_assert(read_filter("/volumes/prune", &filter) && !filter.named_volumes);
    ck_assert(read_filter("/v1.41/volumes/prune", &filter) && filter.named_volumes);
    ck_assert(read_filter("/volumes/prune?filters={\"all\":[\"true\"]}", &filter) &&
              filter.named_volumes);
}

START_TEST(refuses_what_the_engine_refuses_or_might_skip) {
    static const char *const targets[] = {
        "/images/prune?filters={\"dangling\":{\"false\":false}}",
        "/images/prune?filters={\"dangling\":[\"false\",\"true\"]}",
        "/images/prune?filters={\"dangling\":[\"garbage\"]}",
        "/images/prune?filters={\"all\":[\"true\"]}",
        "/volumes/prune?filters={\"all\":{\"true\":false}}",
        "/volumes/prune?filters={\"anonymous\":[\"false\"]}",
        "/volumes/prune?filters={\"until\":[\"1h\"]}",
    };
    for (size_t i = 0; i < COUNT(targets); i++)
        ck_assert_msg(!read_filter(targets[i], &(PruneFilter){0}), "%s", targets[i]);
}

START_TEST(reads_podmans_own_filters) {
    PruneFilter filter;
    ck_assert(read_on(&podman, "/libpod/images/prune?filters={\"dangling\":[\"0\"]}", &filter));
    ck_assert(!filter.tagged_images);
    ck_assert(read_on(&podman, "/libpod/images/prune?all=1&filters={\"all\":[\"0\"]}", &filter));
    ck_assert(!filter.tagged_images);
    ck_assert(read_on(&podman, "/libpod/volumes/prune?filters={\"anonymous\":[\"0\"]}", &filter));
    ck_assert(filter.named_volumes && !filter.anonymous_volumes);
    ck_assert(
        read_on(&podman, "/containers/prune?filters={\"label!\":[\"keep.*\",\"a=\"]}", &filter));
    ck_assert(!selects(&filter, "{\"keep.me\":\"1\"}", 0));
    ck_assert(!selects(&filter, "{\"a\":\"1\"}", 0));
    ck_assert(selects(&filter, "{\"b\":\"1\"}", 0));
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, refuses_what_the_engine_refuses_or_might_skip);
    tcase_add_test(tests, reads_podmans_own_filters);
    tcase_add_loop_test(tests, reads_moments, 0, COUNT(moments));
    tcase_add_test(tests, rejects_other_text);
    tcase_add_test(tests, needs_every_condition);
    tcase_add_test(tests, takes_named_volumes_as_docker_does);
}
