/* The catalog's entry for each rule. */
#include "policy/rules/catalog.h"

static const struct {
    const char *why, *instead;
} reasons[RULE_COUNT] = {
    [RULE_BIND_MOUNT] = {"A container may mount only what lies in the project or in an extra bind "
                         "root.",
                         "Copy the files into the project, or ask for `extra-bind-roots`."},
};

CatalogEntry catalog_rule(Rule rule) {
    return (CatalogEntry){
        .name = rule_name(rule), .cause = reasons[rule].why, .fix = reasons[rule].instead};
}
