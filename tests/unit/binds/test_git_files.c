#include "policy/mounts/git_files.h"
#include "tests/unit/unit.h"

static const struct {
    const char *text, *variables;
} configurations[] = {
    {"[core]\n\thooksPath = a/b\n", "core.hookspath=a/b"},
    {"\xef\xbb\xbf[CORE]\r\n\r\nHOOKSPATH=a\r\nbare\r\nx = 1", "core.hookspath=a|core.x=1"},
    {"[core] hooksPath = a b  # c\n; d = e\n#[x]\nf=g;h", "core.hookspath=a b|core.f=g"},
    {"[a]\nb = \" c;#\"d\"\\\"\\\\\\t\" \n", "a.b= c;#d\"\\\t"},
    {"[a]\nb = c\\\r\nd\\\n\n", "a.b=cd"},
    {"[includeIf \"gitdir:a]\\\"]\"] path = x\n", "includeif.path=x"},
    {"[submodule.a]path=b\n[submodule \"c\"]\npath =\n", "submodule.path=b|submodule.path="},
    {"[a\nb = \"c\nd = e\\", "a.b=c|a.d=e"},
};

START_TEST(reads_a_configuration_as_git_does) {
    Pairs variables = git_config_parse(test_arena, bytes_of(configurations[_i].text));
    Strings shown = {0};
    for (const Pair *pair = variables.items; shown.count < variables.count; pair++)
        strings_add(test_arena, &shown, arena_format(test_arena, "%s=%s", pair->key, pair->value));
    ck_assert_str_eq(strings_join(test_arena, &shown, "|"), configurations[_i].variables);
}

START_TEST(a_pointer_loses_only_its_line_end) {
    ck_assert_pstr_eq(git_pointer_parse(test_arena, "gitdir: a b \r\n\n", "gitdir: "), "a b ");
    ck_assert_ptr_null(git_pointer_parse(test_arena, "gitdir: \n", "gitdir: "));
    ck_assert_ptr_null(git_pointer_parse(test_arena, "a\n", "gitdir: "));
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, reads_a_configuration_as_git_does, 0, COUNT(configurations));
    tcase_add_test(tests, a_pointer_loses_only_its_line_end);
}
