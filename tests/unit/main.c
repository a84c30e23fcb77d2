#include "tests/unit/unit.h"

#include <stdlib.h>

static Arena arena;
Arena *const test_arena = &arena;

static void free_arena(void) {
    arena_deinit(&arena);
}

int main(int argc, char **argv) {
    (void)argc;
    TCase *tests = tcase_create("unit");
    tcase_set_timeout(tests, 120);
    tcase_add_checked_fixture(tests, NULL, free_arena);
    add_tests(tests);
    Suite *suite = suite_create(argv[0]);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
