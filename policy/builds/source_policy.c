#include "policy/builds/source_policy.h"

#include "policy/images/reference.h"

#include <fnmatch.h>

#define IMAGE_SCHEME "docker-image://"

enum {
    RULES_MAX = 1000
};

static const char *text_in(const Json *rule, const char *section, const char *key) {
    return json_text_or(json_get_folded(section ? json_get_folded(rule, section) : rule, key), "");
}

static const char *fault_of(const Json *rule) {
    const char *action = text_in(rule, NULL, "action");
    const char *match = text_in(rule, "selector", "matchType");
    if (!text_among(action, "ALLOW DENY CONVERT"))
        return "an action that is ALLOW, DENY or CONVERT";
    if (!*text_in(rule, "selector", "identifier"))
        return "a selector.identifier";
    if (*match && !text_among(match, "EXACT WILDCARD"))
        return "a matchType that is EXACT or WILDCARD";
    return text_equals(action, "CONVERT") && !*text_in(rule, "updates", "identifier")
               ? "an updates.identifier"
               : NULL;
}

bool source_policy_read(Judge *judge, const Json *policy, const Json **rules) {
    *rules = json_get_folded(policy, "rules");
    if ((policy && !json_is(policy, JSON_OBJECT)) ||
        !(json_is_empty(*rules) || json_is(*rules, JSON_ARRAY)) || json_count(*rules) > RULES_MAX)
        return judge_fail(judge, 400,
                          "the source policy must be an object with a list of at most %d `rules`",
                          RULES_MAX);
    JSON_EACH(rule, *rules)
        if (fault_of(rule))
            return judge_fail(judge, 400, "a rule of the source policy lacks %s", fault_of(rule));
    return true;
}

/* The full name, without a tag unless the text has one. */
static const char *identify(Arena *arena, const char *text) {
    ImageName name;
    if (reference_parse(arena, text, &name))
        text = name.tag || name.digest ? reference_full(arena, &name)
                                       : reference_repository(arena, &name);
    return arena_format(arena, IMAGE_SCHEME "%s", text);
}

static bool selects(const Json *rule, const char *identifier) {
    const char *wanted = text_in(rule, "selector", "identifier");
    return text_equals(wanted, identifier) ||
           (!text_equals(text_in(rule, "selector", "matchType"), "EXACT") &&
            fnmatch(wanted, identifier, FNM_NOESCAPE) == 0);
}

const char *source_policy_apply(Judge *judge, const Json *rules, const char *text) {
    const Json *rule = json_first(rules);
    const char *identifier = rule ? identify(judge->arena, text) : NULL;
    while (rule && !selects(rule, identifier))
        rule = rule->next;
    const char *action = text_in(rule, NULL, "action");
    if (text_equals(action, "DENY")) {
        judge_fail(judge, 400, "the build's source policy denies %s", text);
        return NULL;
    }
    if (!text_equals(action, "CONVERT"))
        return text;
    text = text_in(rule, "updates", "identifier");
    return text_starts(text, IMAGE_SCHEME) ? text_after(text, IMAGE_SCHEME) : text;
}
