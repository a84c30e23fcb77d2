#include "policy/judge.h"

#include <string.h>

enum {
    DETAIL_MAX = 2000,
    VERSION_PART_MAX = 999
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

static void decide(Judge *judge, int status, Rule rule, const char *detail) {
    if (judge->verdict.status)
        return;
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

const char *version_spell(Arena *arena, int version, bool with_patch) {
    Text text = {.arena = arena};
    text_add_number(&text, (uint64_t)(version / VERSION(1, 0, 0)));
    text_add_char(&text, '.');
    text_add_number(&text, (uint64_t)(version / VERSION(0, 1, 0) % 1000));
    if (with_patch)
        text_add_format(&text, ".%d", version % 1000);
    return text_string(&text);
}

const char *engine_version_for(const EngineTraits *engine, Arena *arena, bool libpod) {
    return libpod ? version_spell(arena, engine->version, true) : engine->api_version_text;
}

int version_parse(const char *text) {
    int version = 0;
    for (int part = 0; part < 3; part++) {
        int number = 0;
        for (; text && *text >= '0' && *text <= '9'; text++)
            number =
                number > VERSION_PART_MAX / 10 ? VERSION_PART_MAX : number * 10 + (*text - '0');
        text = text && *text == '.' ? text + 1 : NULL;
        version = version * 1000 + number;
    }
    return version;
}
