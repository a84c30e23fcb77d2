#include "policy/builds/instructions.h"
#include "policy/builds/variables.h"
#include "tests/unit/images/setting.h"
#include "tests/unit/unit.h"

#include <string.h>

#define FROM_ID "FROM " SOME_ID

static const Pair rewrites[] = {
    {"\xEF\xBB\xBF# note\r\n\r\n  from a\r\nrun b \\\r\n# c\r\n\r\n  d\r\n",
     FROM_ID "\nRUN b   d\n"},
    {"# syntax=x\n# Escape = `\nFROM a\nRUN b`\nc\\\n", "# escape=`\n" FROM_ID "\nRUN bc\\\n"},
    {"FROM a AS unused\nRUN --network=host b\nFROM scratch\n", "FROM scratch\nFROM scratch\n"},
    {"FROM a AS b\nRUN c\nONBUILD RUN d\nFROM b\nRUN e\n",
     "FROM scratch\n" FROM_ID "\nRUN c\nRUN d\nRUN e\n"},
    {"FROM a AS b\nCMD c\nFROM b\nENTRYPOINT d\n",
     "FROM scratch\n" FROM_ID "\nCMD c\nCMD []\nENTRYPOINT d\n"},
    {"FROM a AS B\nFROM a\nCOPY --from=0 --chown=$U:\"$G\" c d\nCOPY --from=e f g\n", FROM_ID
     " AS B\n" FROM_ID "\nCOPY --from=B --chown=$U:\"$G\" c d\nCOPY --from=" SOME_ID " f g\n"},
    {"FROM a\nRUN --mount=dst=\"$HOME\",type=tmpfs b\n",
     FROM_ID "\nRUN --mount=type=tmpfs,target=/root b\n"},
    {"FROM a\nADD b c\nADD $HOME/\\$d $E\n", FROM_ID "\nADD b c\nADD [\"/root/\\\\$d\",\"$E\"]\n"},
    {"FROM a\nRUN cat << 'E' >b\r\nFROM dir:/\r\nE\r\n",
     FROM_ID "\nRUN cat <<'E' >b\nFROM dir:/\nE\n"},
    {"FROM a\nRUN echo $((1<<2)) '<<E' <<<b\n", FROM_ID "\nRUN echo $((1<<2)) '<<E' <<<b\n"},
};

START_TEST(podman_gets_the_file_afresh) {
    Setting *setting = setting_new(test_arena, PODMAN);
    ck_assert_pstr_eq(setting_build(setting, rewrites[_i].key), rewrites[_i].value);
}
END_TEST

static const Pair images[] = {
    {"ARG A=b\nARG C=${A}:${D:-1}\nFROM $C", "b:1"},
    {"ARG GIVEN=a\nFROM $GIVEN", "given"},
    {"FROM a$GIVEN", "a"},
    {"ARG A=b/c:1.2.3\nFROM ${A#*/}-${A##*.}\nFROM ${A%.*}${A:+x}", "c:1.2.3-3 b/c:1.2x"},
    {"FROM --platform=linux/arm64 a-$TARGETARCH", "a-amd64(linux/arm64)"},
    {"FROM a\nARG B=1\nENV B=2 C=$B\nENV D e\nCOPY --from=$D:$B$C f g", "a e:21"},
};

START_TEST(variables_name_the_images) {
    Setting *setting = setting_new(test_arena, PODMAN);
    setting->query.arguments = json_parse_reply(test_arena, bytes_of("{\"GIVEN\":\"given\"}"));
    setting->query.all_stages = true;
    ck_assert_ptr_nonnull(setting_build(setting, images[_i].key));
    ck_assert_str_eq(strings_join(test_arena, &setting->found, " "), images[_i].value);
}
END_TEST

/* Steps, and a part of why they are refused. */
static const Pair refusals[] = {
    {"RUN --network=$A${B:-host} c", "network \"host\""},
    {"RUN --\"network\"=host a", "not allowed"},
    {"RUN -- --network=host a", "not allowed"},
    {"RUN --security=insecure a", "not allowed"},
    {"COPY --exclude=-\"-\"from a b", "not allowed"},
    {"COPY --from=${A/b/c} d e", "cannot work out"},
    {"ENV A=${B/c/d}\nCOPY --from=$A e f", "cannot work out"},
    {"COPY --from=1 a b", "no stage 1"},
    {"RUN --mount=type=devpts,target=/a b", "type must be"},
    {"RUN --mount=target=/a,dst=/b c", "repeated"},
    {"RUN --mount=target=/a\\ b c", "special characters"},
    {"ADD [\"https://a.test/b.\\u0067it\", \"/\"]", "would clone"},
    {"RUN a\\\\\n", "stray"},
    {"\xC2\xA0RUN a", "unknown instruction"},
    {"RUN \xFF", "UTF-8"},
    {"RUN <<E\n", "no closing line"},
    {"RUN a<< <<E\nE", "differ"},
    {"RUN a\xC2\xA0<<E\nE", "differ"},
    {"RUN ${a:b} <<E\nE", "differ"},
    {"RUN <<E; a\nE", "differ"},
    {"RUN <<E \"\nE", "differ"},
    {"RUN [] <<E\nE", "differ"},
    {"COPY <<../a b\n../a", "differ"},
    {"ONBUILD RUN <<E\nE", "ONBUILD cannot"},
};

static void expect_refusal(Setting *setting, const char *steps, const char *reason) {
    ck_assert_ptr_null(setting_build(setting, arena_format(test_arena, "FROM a\n%s", steps)));
    const char *detail = setting->judge.verdict.detail;
    ck_assert_msg(strstr(detail, reason), "%s: %s", steps, detail);
}

START_TEST(what_is_unsafe_or_unclear_is_refused) {
    expect_refusal(setting_new(test_arena, PODMAN), refusals[_i].key, refusals[_i].value);
}
END_TEST

static const Pair old_refusals[] = {
    {"RUN --mount=source=/x/../link/etc,target=/a b", "a link"},
    {"RUN --mount=target=/a,rw b", "5.3.2"},
    {"RUN --mount=from=a,source=/b,target=/c d", "5.3.2"},
    {"RUN --mount=type=cache,source=a,target=/b c", "5.3.2"},
    {"RUN <<E\necho\nE", "4.8"},
};

START_TEST(an_older_podman_is_trusted_less) {
    const char *steps = old_refusals[_i].key;
    expect_refusal(setting_new(test_arena, OLD_PODMAN), steps, old_refusals[_i].value);
    ck_assert_ptr_nonnull(setting_build(setting_new(test_arena, PODMAN),
                                        arena_format(test_arena, "FROM a\n%s", steps)));
}
END_TEST

START_TEST(a_cache_id_is_never_a_path) {
    const char *text = setting_build(setting_new(test_arena, OLD_PODMAN),
                                     "FROM a\nRUN --mount=type=cache,id=../../etc,target=/b c");
    ck_assert(text && strstr(text, ",id=") && !strstr(text, "etc"));
}
END_TEST

static const char *const hostile_triggers[] = {
    "RUN --network=host a",
    "RUN a\nRUN --network=host b",
    "RUN \\",
    "# escape=`",
    "RUN --mount=target=/a b",
    "COPY --from=a b c",
    "ADD $A /",
    "ADD https://a.test/b.git /",
    "ADD [\"https:\\/\\/a\",\"/\"]",
    "ADD ht\"tps:\"//a.git /",
};

START_TEST(a_base_image_cannot_do_more_than_the_file) {
    Setting *setting = setting_new(test_arena, PODMAN);
    setting->onbuild = json_new(test_arena, JSON_ARRAY);
    json_push(setting->onbuild, json_new_string(test_arena, "COPY --chown=1 . /app"));
    ck_assert_ptr_nonnull(setting_build(setting, "FROM a"));
    json_push(setting->onbuild, json_new_string(test_arena, hostile_triggers[_i]));
    ck_assert_ptr_null(setting_build(setting, "FROM a"));
}
END_TEST

static int status_of_repeats(const char *first, const char *word, const char *rest, int count) {
    Text text = {.arena = test_arena};
    text_add(&text, first);
    for (int i = 0; i < count; i++)
        text_add_format(&text, "%s%d%s\n", word, i, rest);
    Setting *setting = setting_new(test_arena, PODMAN);
    setting_build(setting, text_string(&text));
    return setting->judge.verdict.status;
}

START_TEST(limits_hold_at_one_past) {
    ck_assert_int_eq(status_of_repeats("", "FROM a", "", STAGES_MAX + _i), _i * 413);
    ck_assert_int_eq(status_of_repeats("FROM a\n", "RUN ", "", INSTRUCTIONS_MAX - 1 + _i),
                     _i * 413);
    ck_assert_int_eq(status_of_repeats("FROM a\n", "ARG A", "=b", VARIABLES_MAX + _i), _i * 413);
}
END_TEST

START_TEST(doubling_a_variable_ends) {
    Text text = {.arena = test_arena};
    text_add(&text, "ARG A=a\n");
    for (int i = 0; i < 64; i++)
        text_add(&text, "ARG A=$A$A\n");
    text_add(&text, "FROM $A\n");
    ck_assert_ptr_null(setting_build(setting_new(test_arena, PODMAN), text_string(&text)));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, podman_gets_the_file_afresh, 0, COUNT(rewrites));
    tcase_add_loop_test(tests, variables_name_the_images, 0, COUNT(images));
    tcase_add_loop_test(tests, what_is_unsafe_or_unclear_is_refused, 0, COUNT(refusals));
    tcase_add_loop_test(tests, an_older_podman_is_trusted_less, 0, COUNT(old_refusals));
    tcase_add_test(tests, a_cache_id_is_never_a_path);
    tcase_add_loop_test(tests, a_base_image_cannot_do_more_than_the_file, 0,
                        COUNT(hostile_triggers));
    tcase_add_loop_test(tests, limits_hold_at_one_past, 0, 2);
    tcase_add_test(tests, doubling_a_variable_ends);
}
