#include "policy/images/ledger.h"
#include "tests/unit/unit.h"

static LedgerState state_of(const char *text) {
    Json *ledger = NULL;
    return ledger_parse(test_arena, bytes_of(text), &ledger);
}

START_TEST(version_one_reads_and_keeps_what_it_does_not_know) {
    Json *ledger = NULL;
    const char *text = "{\"version\":1,\"later\":[1],\"docker\":{\"tags\":{\"a\":\"1\"}}}";
    ck_assert_int_eq(ledger_parse(test_arena, bytes_of(text), &ledger), LEDGER_READ);
    ck_assert_pstr_eq(json_text(ledger_get(ledger, ENGINE_DOCKER, LEDGER_TAGS, "a")), "1");
    ck_assert_ptr_null(ledger_get(ledger, ENGINE_PODMAN, LEDGER_TAGS, "a"));
    const Json *same = json_new_string(test_arena, "1");
    ck_assert(!ledger_put(test_arena, ledger, ENGINE_DOCKER, LEDGER_TAGS, "a", same));
    ck_assert(ledger_put(test_arena, ledger, ENGINE_DOCKER, LEDGER_TAGS, "a", NULL));
    ck_assert_str_eq(json_encode(test_arena, ledger),
                     "{\"version\":1,\"later\":[1],\"docker\":{\"tags\":{}}}");
}
END_TEST

START_TEST(other_files_are_told_apart) {
    ck_assert_int_eq(state_of("{\"version\":2}"), LEDGER_NEWER);
    ck_assert_int_eq(state_of(""), LEDGER_DAMAGED);
    ck_assert_int_eq(state_of("{\"version\":1,\"docker\":{\"tags\":[]}}"), LEDGER_DAMAGED);
    ck_assert_int_eq(state_of("{\"version\":1,\"podman\":{\"onbuild\":{\"a\":0}}}"),
                     LEDGER_DAMAGED);
}
END_TEST

START_TEST(the_oldest_entry_goes_first) {
    Json *ledger = ledger_new(test_arena);
    for (int i = 0; i <= LEDGER_ENTRIES_MAX; i++)
        ledger_put(test_arena, ledger, ENGINE_DOCKER, LEDGER_IMAGES,
                   arena_format(test_arena, "%d", i), json_new_bool(test_arena, true));
    ck_assert_ptr_null(ledger_get(ledger, ENGINE_DOCKER, LEDGER_IMAGES, "0"));
    ck_assert_ptr_nonnull(ledger_get(ledger, ENGINE_DOCKER, LEDGER_IMAGES, "1"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, version_one_reads_and_keeps_what_it_does_not_know);
    tcase_add_test(tests, other_files_are_told_apart);
    tcase_add_test(tests, the_oldest_entry_goes_first);
}
