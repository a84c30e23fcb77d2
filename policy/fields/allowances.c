#include "policy/fields/allowances.h"

#include <string.h>

enum {
    RECORD_VERSION = 1
};

static const struct {
    const char *key; /* under `allow` in the policy, and in the record */
    size_t offset;
    Rule rule;
} kinds[ALLOW_KINDS] = {
    [ALLOW_CAPABILITY] = {"capabilities", offsetof(Policy, allow.capabilities), RULE_CAP_ADD},
    [ALLOW_DEVICE] = {"devices", offsetof(Policy, allow.devices), RULE_DEVICES},
    [ALLOW_SECURITY_OPT] = {"security-opts", offsetof(Policy, allow.security_opts),
                            RULE_SECURITY_OPT},
    [ALLOW_PUBLISH_ADDRESS] = {"publish-addresses", offsetof(Policy, allow.publish_addresses),
                               RULE_PUBLISH_ADDRESS},
    [ALLOW_FIELD] = {"fields", offsetof(Policy, allow.fields), RULE_UNKNOWN_FIELD},
};

/* A field is listed by its path or by its own name, in any case. */
static bool lists_field(const Strings *fields, const char *path) {
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; i < fields->count; i++)
        if (text_equals_folded(fields->items[i], path) ||
            (dot && text_equals_folded(fields->items[i], dot + 1)))
            return true;
    return false;
}

static bool is_granted(const Policy *policy, Allowance kind, const char *value) {
    const Strings *granted = (const void *)((const char *)policy + kinds[kind].offset);
    if (kind == ALLOW_FIELD)
        return lists_field(granted, value);
    if (kind == ALLOW_CAPABILITY && strings_have(granted, "ALL"))
        return true;
    /* A glob's `*` matches slashes, so it would let `..` lead anywhere. */
    return strings_have(granted, value) || (!strstr(value, "..") && strings_match(granted, value));
}

bool allowance_claim(Walk *walk, Allowance kind, const char *value) {
    if (!is_granted(walk->judge->policy, kind, value))
        return false;
    if (!walk->allowances) {
        walk->allowances = json_new(walk->arena, JSON_OBJECT);
        json_set(walk->allowances, "version", json_new_integer(walk->arena, RECORD_VERSION));
    }
    Json *claimed = json_ensure(walk->arena, walk->allowances, kinds[kind].key, JSON_ARRAY);
    if (claimed && !text_equals(json_text(claimed->last), value))
        json_push(claimed, json_new_string(walk->arena, value));
    return true;
}

bool allowance_require(Walk *walk, Allowance kind, const char *value, const char *why) {
    if (allowance_claim(walk, kind, value))
        return true;
    return field_refuse(walk, kinds[kind].rule, value,
                        arena_format(walk->arena,
                                     "%s, or ask the user to add it to allow.%s in the policy", why,
                                     kinds[kind].key));
}

bool body_allowances_hold(Judge *judge, const Json *labels) {
    const char *text = json_text_or(json_get(labels, LABEL_ALLOWANCES), "");
    if (!*text)
        return true;
    const Json *record = json_parse_reply(judge->arena, bytes_of(text));
    if (json_integer_or(json_get(record, "version"), 0) != RECORD_VERSION)
        return judge_refuse(judge, RULE_LABEL_CHECK,
                            "this release cannot read the label " LABEL_ALLOWANCES
                            "; create the container again");
    for (Allowance kind = 0; kind < ALLOW_KINDS; kind++)
        JSON_EACH(value, json_get(record, kinds[kind].key))
            if (!is_granted(judge->policy, kind, json_text_or(value, "")))
                return judge_refuse(judge, kinds[kind].rule,
                                    "the container was created with \"%s\", which allow.%s in the "
                                    "policy no longer grants; create it again without that",
                                    json_text_or(value, ""), kinds[kind].key);
    return true;
}
