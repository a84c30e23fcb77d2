#include "common/base/json.h"
#include "common/base/lists.h"
#include "gateway/core/audit.h"
#include "tests/unit/commands/scratch.h"

#include <signal.h>
#include <sys/resource.h>

static void note(Audit *audit, const char *detail) {
    audit_record(audit, &(AuditEntry){.event = AUDIT_GATEWAY, .detail = detail});
}

static Strings lines_of(int generation) {
    const char *content = scratch_read(audit_path(test_arena, scratch, generation));
    ck_assert(text_ends(content, "\n"));
    Strings lines = strings_split(test_arena, content, '\n');
    lines.count--;
    return lines;
}

static const char *field_of(const char *line, const char *key) {
    const char *problem = NULL;
    return json_text(json_get(json_parse(test_arena, bytes_of(line), &problem), key));
}

START_TEST(client_text_stays_one_printable_string) {
    Audit *audit = audit_open(scratch);
    audit_record(audit, &(AuditEntry){.event = AUDIT_DENIED,
                                      .rule = RULE_PRIVILEGED,
                                      .path = "/a\"\n{\x1b[2J\xff",
                                      .detail = arena_format(test_arena, "%9000s", "")});
    audit_close(audit);
    Strings lines = lines_of(0);
    ck_assert_uint_eq(lines.count, 1);
    ck_assert_pstr_eq(field_of(lines.items[0], "rule"), "privileged");
    ck_assert_pstr_eq(field_of(lines.items[0], "path"), "/a\"\\x0a{\\x1b[2J\\xff");
    ck_assert_uint_eq(strlen(field_of(lines.items[0], "detail")), AUDIT_FIELD_MAX + strlen("..."));
}
END_TEST

START_TEST(rotation_bounds_it_and_skips_nothing) {
    enum {
        ENTRIES = (AUDIT_GENERATIONS + 1) * (AUDIT_FILE_MAX / 2000)
    };
    Audit *audit = audit_open(scratch);
    for (int i = 0; i < ENTRIES; i++)
        note(audit, arena_format(test_arena, "%2000d", i));
    audit_close(audit);
    ck_assert_ptr_null(scratch_read(audit_path(test_arena, scratch, AUDIT_GENERATIONS)));
    long expected = ENTRIES;
    for (int age = 0; age < AUDIT_GENERATIONS; age++) {
        ck_assert(strlen(scratch_read(audit_path(test_arena, scratch, age))) <= AUDIT_FILE_MAX);
        Strings lines = lines_of(age);
        ck_assert_int_eq(strtol(field_of(lines.items[lines.count - 1], "detail"), NULL, 10),
                         expected - 1);
        expected -= (long)lines.count;
    }
}
END_TEST

START_TEST(failed_writes_are_counted_and_leave_no_half_line) {
    Audit *audit = audit_open(scratch);
    const char *filler = arena_format(test_arena, "%2000s", "");
    for (int i = 0; i < 50; i++)
        note(audit, filler);
    struct rlimit usual, tight;
    getrlimit(RLIMIT_FSIZE, &usual);
    tight = (struct rlimit){strlen(scratch_read(AUDIT_FILE)) + 10, usual.rlim_max};
    (void)signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    note(audit, "lost");
    note(audit, "lost");
    setrlimit(RLIMIT_FSIZE, &usual);
    note(audit, "after");
    ck_assert_uint_eq(audit_lost(audit), 2);
    audit_close(audit);
    Strings lines = lines_of(0);
    ck_assert_uint_eq(lines.count, 52);
    ck_assert_pstr_eq(field_of(lines.items[50], "detail"), "2 entries could not be written");
    ck_assert_pstr_eq(field_of(lines.items[51], "detail"), "after");
}
END_TEST

START_TEST(survives_a_torn_or_deleted_file) {
    scratch_write(AUDIT_FILE, "{\"v\":1,\"ti");
    Audit *audit = audit_open(scratch);
    note(audit, "whole");
    ck_assert_pstr_eq(field_of(lines_of(0).items[1], "detail"), "whole");
    unlink(in_scratch(AUDIT_FILE));
    audit_refresh(audit);
    note(audit, "anew");
    ck_assert_pstr_eq(field_of(lines_of(0).items[0], "detail"), "anew");
    audit_close(audit);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, scratch_make, scratch_remove);
    tcase_add_test(tests, client_text_stays_one_printable_string);
    tcase_add_test(tests, rotation_bounds_it_and_skips_nothing);
    tcase_add_test(tests, failed_writes_are_counted_and_leave_no_half_line);
    tcase_add_test(tests, survives_a_torn_or_deleted_file);
}
