#include "policy/rule.h"

#define RULE_NAME(constant, name) [RULE_##constant] = (name),

const char *rule_name(Rule rule) {
    static const char *const names[RULE_COUNT] = {RULES(RULE_NAME)};
    return names[rule];
}
