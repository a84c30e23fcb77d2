#include "common/base/json.h"
#include "tests/unit/unit.h"

#include <string.h>

static const char *const faithful[] = {
    "{\"b\":1,\"a\":[true,false,null],\"c\":{}}",
    "[9223372036854775807,-9223372036854775808,1e400,0.10]",
    "{\"k\":\"quote \\\" slash \\\\ line \\n \\u0001 \xc3\xa9\"}",
    "\"text\"",
    "12",
};

START_TEST(keeps_order_and_digits) {
    const char *problem = NULL;
    Json *value = json_parse(test_arena, bytes_of(faithful[_i]), &problem);
    ck_assert_pstr_eq(problem, NULL);
    ck_assert_str_eq(json_encode(test_arena, value), faithful[_i]);
}

static const struct {
    const char *text, *cause;
} ambiguous[] = {
    {"{\"a\":1,\"b\":2,\"a\":3}", "duplicate key \"a\""},
    {"{\"x\":{\"a\":1,\"\\u0061\":2}}", "duplicate key \"a\""},
    {"{\"a\":\"x\\u0000y\"}", "NUL"},
    {"{\"a\\u0000\":1}", "NUL"},
    {"[\"\xff\"]", "UTF-8"},
    {"[\"\xc0\xaf\"]", "UTF-8"},
    {"[\"\\ud800x\"]", "surrogate"},
    {"[\"\\ud800\\u0041\"]", "surrogate"},
    {"[\"\\udc00\"]", "UTF-8"},
    {"{}{}", "trailing"},
    {"{} \"open", "trailing"},
    {"{} \"open}", "trailing"},
    {"{\"a\":1,}", "line 1"},
    {"{\n\"a\":", "premature"},
    {"", "premature"},
};

START_TEST(names_what_engines_would_read_differently) {
    const char *problem = NULL;
    ck_assert_ptr_null(json_parse(test_arena, bytes_of(ambiguous[_i].text), &problem));
    ck_assert_msg(strstr(problem, ambiguous[_i].cause), "%s", problem);
}

static Bytes nested(size_t depth) {
    Text text = {.arena = test_arena};
    for (size_t i = 0; i < 2 * depth; i++)
        text_add_char(&text, i < depth ? '[' : ']');
    return text_bytes(&text);
}

START_TEST(limits_depth) {
    const char *problem = NULL;
    ck_assert_ptr_nonnull(json_parse(test_arena, nested(JSON_DEPTH_MAX), &problem));
    ck_assert_ptr_null(json_parse(test_arena, nested(JSON_DEPTH_MAX + 1), &problem));
    ck_assert_str_eq(problem, "nested deeper than 64");
}

START_TEST(reads_a_long_escaped_string) {
    Text text = {.arena = test_arena};
    text_add(&text, "[\"");
    for (int i = 0; i < 300000; i++)
        text_add(&text, "a\\n");
    text_add(&text, "\\ud83d\\ude00\"]");
    const char *problem = NULL;
    Json *value = json_parse(test_arena, text_bytes(&text), &problem);
    ck_assert_uint_eq(strlen(json_text(json_first(value))), 600004);
}

START_TEST(passes_an_engines_nul_through) {
    const char *reply = "{\"Output\":\"a\\u0000b\"}";
    ck_assert_str_eq(json_encode(test_arena, json_parse_reply(test_arena, bytes_of(reply))), reply);
}

START_TEST(edits_in_place) {
    Json *object = json_parse_reply(test_arena, bytes_of("{\"a\":1,\"b\":2,\"c\":3}"));
    json_set_string(test_arena, object, "b", "two");
    json_remove(object, "c");
    json_push(json_ensure(test_arena, object, "d", JSON_ARRAY), json_new_integer(test_arena, -4));
    ck_assert_str_eq(json_encode(test_arena, object), "{\"a\":1,\"b\":\"two\",\"d\":[-4]}");
}

START_TEST(writes_for_people) {
    Text out = {.arena = test_arena};
    json_write_pretty(&out, json_parse_reply(test_arena, bytes_of("{\"a\":[],\"b\":[{},\"]\"]}")));
    ck_assert_str_eq(text_string(&out),
                     "{\n  \"a\": [],\n  \"b\": [\n    {},\n    \"]\"\n  ]\n}\n");
}

START_TEST(knows_what_is_empty) {
    JSON_EACH(value, json_parse_reply(test_arena, bytes_of("[null,false,0,-0.0,0e5,\"\",[],{}]")))
        ck_assert(json_is_empty(value));
    JSON_EACH(value, json_parse_reply(test_arena, bytes_of("[true,10,0.01,\"0\",[0],{\"a\":0}]")))
        ck_assert(!json_is_empty(value));
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, keeps_order_and_digits, 0, COUNT(faithful));
    tcase_add_loop_test(tests, names_what_engines_would_read_differently, 0, COUNT(ambiguous));
    tcase_add_test(tests, limits_depth);
    tcase_add_test(tests, reads_a_long_escaped_string);
    tcase_add_test(tests, passes_an_engines_nul_through);
    tcase_add_test(tests, edits_in_place);
    tcase_add_test(tests, writes_for_people);
    tcase_add_test(tests, knows_what_is_empty);
}
