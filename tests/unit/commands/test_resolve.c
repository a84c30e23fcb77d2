#include "common/system/directory.h"
#include "common/system/resolve.h"
#include "tests/unit/commands/scratch.h"

#include <errno.h>

static Strings project_only(void) {
    Strings roots = {0};
    strings_add(test_arena, &roots, scratch_directory("project"));
    return roots;
}

static void link_to(const char *target, const char *name) {
    ck_assert_int_eq(symlink(target, in_scratch(name)), 0);
}

START_TEST(a_way_through_a_root_is_held_by_it) {
    Strings roots = project_only();
    scratch_directory("project-two");
    link_to("../project-two", "project/out");
    link_to("project/out", "through");
    ck_assert_str_eq(resolve_path(test_arena, in_scratch("through/.")).path,
                     in_scratch("project-two"));
    ck_assert_ptr_nonnull(resolve_holder(test_arena, in_scratch("through"), &roots));
    ck_assert_ptr_nonnull(resolve_holder(test_arena, in_scratch("project"), &roots));
    ck_assert_ptr_nonnull(resolve_holder(test_arena, in_scratch("project/not/yet"), &roots));
    ck_assert_ptr_null(resolve_holder(test_arena, in_scratch("project-two"), &roots));
}
END_TEST

START_TEST(loops_and_gaps_are_errors) {
    link_to("loop", "loop");
    ck_assert_int_eq(resolve_path(test_arena, in_scratch("loop")).error, -ELOOP);
    ck_assert_int_eq(resolve_path(test_arena, in_scratch("absent/a")).error, -ENOENT);
}
END_TEST

START_TEST(no_program_comes_from_a_root) {
    Strings roots = project_only();
    scratch_write("project/bin/tool", "");
    scratch_directory("linked");
    link_to("../project/bin/tool", "linked/tool");
    scratch_write("bin/tool", "");
    setenv(
        "PATH",
        arena_format(test_arena, ":.:%s/project/bin:%s/linked:%s/bin", scratch, scratch, scratch),
        1);
    ck_assert_pstr_eq(resolve_program(test_arena, &roots, "tool"), in_scratch("bin/tool"));
}
END_TEST

static const char *try_open(const char *name, DirectoryMode mode) {
    Strings roots = project_only();
    const char *problem = NULL;
    SCOPED(file_close)
    int fd = directory_open(test_arena, in_scratch(name), &roots, mode, &problem);
    ck_assert(fd < 0 ? problem != NULL : problem == NULL);
    return problem;
}

START_TEST(links_are_followed_only_outside_roots) {
    project_only();
    link_to("project", "alias");
    link_to(scratch_directory("outside"), "project/link");
    ck_assert_pstr_eq(try_open("alias/a/b", DIRECTORY_MAKE), NULL);
    ck_assert_ptr_nonnull(strstr(try_open("alias/link/run", DIRECTORY_MAKE), "link is a symlink"));
    ck_assert_pstr_eq(try_open("alias/link/run", DIRECTORY_RECLAIM), NULL);
    ck_assert_int_eq(access(in_scratch("project/link/run"), F_OK), 0);
    ck_assert_int_eq(access(in_scratch("outside/run"), F_OK), -1);
}
END_TEST

START_TEST(reclaiming_loses_no_file) {
    scratch_write("project/run", "second");
    scratch_write("project/run.displaced-1", "first");
    ck_assert_ptr_nonnull(try_open("project/run", DIRECTORY_MAKE));
    ck_assert_pstr_eq(try_open("project/run", DIRECTORY_RECLAIM), NULL);
    ck_assert_pstr_eq(scratch_read("project/run.displaced-1"), "first");
    ck_assert_pstr_eq(scratch_read("project/run.displaced-2"), "second");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, scratch_make, scratch_remove);
    tcase_add_test(tests, a_way_through_a_root_is_held_by_it);
    tcase_add_test(tests, loops_and_gaps_are_errors);
    tcase_add_test(tests, no_program_comes_from_a_root);
    tcase_add_test(tests, links_are_followed_only_outside_roots);
    tcase_add_test(tests, reclaiming_loses_no_file);
}
