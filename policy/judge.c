#include "policy/judge.h"

#include <string.h>

enum {
    DETAIL_MAX = 2000
};

static FORMAT(2, 0) const char *compose(Arena *arena, const char *format, va_list arguments) {
    const char *text = arena_vformat(arena, format, arguments);
    size_t length = strlen(text);
    /* The end says what to do instead, so a long value is cut from the middle. */
    if (length > DETAIL_MAX)
        text =
            arena_format(arena, "%.*s...%s", DETAIL_MAX / 2, text, text + length - DETAIL_MAX / 2);
    return text_printable(arena, text);
}

bool judge_out_of_memory(Judge *judge) {
    if (!judge->verdict.status)
        judge->verdict = (Verdict){.status = 503, .detail = "out of memory"};
    return false;
}

static void decide(Judge *judge, int status, Rule rule, const char *detail) {
    if (judge->verdict.status)
        return;
    if (judge->arena->failed) {
        judge_out_of_memory(judge);
        return;
    }
    judge->verdict.status = status;
    judge->verdict.rule = rule;
    judge->verdict.detail = detail;
}

bool judge_refuse(Judge *judge, Rule rule, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    decide(judge, 403, rule, compose(judge->arena, format, arguments));
    va_end(arguments);
    return false;
}

bool judge_fail(Judge *judge, int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    decide(judge, status, RULE_NONE, compose(judge->arena, format, arguments));
    va_end(arguments);
    return false;
}

void judge_warn(Judge *judge, const char *format, ...) {
    enum {
        WARNINGS_MAX = 64
    };
    Strings *warnings = &judge->verdict.warnings;
    va_list arguments;
    va_start(arguments, format);
    const char *warning = compose(judge->arena, format, arguments);
    va_end(arguments);
    if (warnings->count < WARNINGS_MAX && !strings_have(warnings, warning))
        strings_add(judge->arena, warnings, warning);
}

const char *judge_message(const Judge *judge) {
    const Verdict *verdict = &judge->verdict;
    if (verdict->rule == RULE_NONE)
        return arena_format(judge->arena, "container-gateway: %s", verdict->detail);
    return arena_format(judge->arena, "container-gateway: %s: %s; see " CATALOG_LINK,
                        rule_name(verdict->rule), verdict->detail);
}
