#include "common/base/path.h"
#include "common/base/url.h"
#include "tests/unit/unit.h"

START_TEST(a_failed_allocation_sticks) {
    ck_assert_ptr_null(arena_alloc(test_arena, SIZE_MAX - 8));
    ck_assert_ptr_nonnull(arena_alloc(test_arena, 8));
    ck_assert(test_arena->failed);
}

START_TEST(text_grows_past_a_block) {
    Text text = {.arena = test_arena};
    for (int i = 0; i < 100000; i++)
        text_add_format(&text, "%05d,", i);
    Strings parts = strings_split(test_arena, text_string(&text), ',');
    ck_assert_uint_eq(parts.count, 100001);
    ck_assert_str_eq(parts.items[54321], "54321");
}

START_TEST(shows_escapes_instead_of_obeying_them) {
    ck_assert_str_eq(text_printable(test_arena, "a\x1b[2J\n\xc2\x9b\xff \xc3\xa9"),
                     "a\\x1b[2J\\x0a\\xc2\\x9b\\xff \xc3\xa9");
}

static const char *const cleaned[][2] = {
    {"/a//b/./c/", "/a/b/c"}, {"/../a/..", "/"}, {"a/../..", ".."}, {"", "."}, {"a/b/../c", "a/c"},
};

START_TEST(cleans_paths) {
    ck_assert_str_eq(path_clean(test_arena, cleaned[_i][0]), cleaned[_i][1]);
}

START_TEST(a_sibling_with_the_same_prefix_is_outside) {
    ck_assert_pstr_eq(path_under("/app-data/x", "/app"), NULL);
    ck_assert_pstr_eq(path_under("/app/x", "/app"), "x");
    ck_assert_pstr_eq(path_under("/app", "/app"), "");
    ck_assert_pstr_eq(path_under("/app", "/"), "app");
}

START_TEST(query_values_stay_values) {
    Pairs query = {0}, again = {0};
    Text encoded = {.arena = test_arena};
    pairs_add(test_arena, &query, "k", "a&b=c; d+%\r\n/\xc3\xa9");
    url_add_query(&encoded, &query);
    ck_assert_str_eq(text_string(&encoded), "?k=a%26b%3Dc%3B%20d%2B%25%0D%0A%2F%C3%A9");
    ck_assert(url_parse_query(test_arena, text_string(&encoded) + 1, &again));
    ck_assert_str_eq(pairs_get(&again, "K"), query.items[0].value);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_failed_allocation_sticks);
    tcase_add_test(tests, text_grows_past_a_block);
    tcase_add_test(tests, shows_escapes_instead_of_obeying_them);
    tcase_add_loop_test(tests, cleans_paths, 0, COUNT(cleaned));
    tcase_add_test(tests, a_sibling_with_the_same_prefix_is_outside);
    tcase_add_test(tests, query_values_stay_values);
}
