/* Host devices, by path or by CDI name. Each needs an entry in allow.devices. */
#include "policy/fields/allowances.h"
#include "policy/fields/checks.h"

#include <string.h>

static bool require_device(Walk *walk, const char *device) {
    return allowance_require(walk, ALLOW_DEVICE, device, "is a device of the host; leave it out");
}

static bool require_gpu(Walk *walk, const char *which) {
    return require_device(walk, arena_format(walk->arena, "nvidia.com/gpu=%s", which));
}

bool check_device_mapping(Walk *walk, Json *value) {
    JSON_EACH(part, value)
        if (strchr(json_text_or(part, ""), ':'))
            return field_refuse(walk, RULE_AMBIGUOUS_FIELD, part->text,
                                "holds a colon, where Podman would split it; use a path without");
    return require_device(walk, json_text_or(json_get(value, "PathOnHost"), ""));
}

bool check_device_request(Walk *walk, Json *value) {
    const Json *names = json_get(value, "DeviceIDs");
    bool cdi = text_equals(json_text(json_get(value, "Driver")), "cdi");
    JSON_EACH(name, names)
        if (!(cdi ? require_device : require_gpu)(walk, name->text))
            return false;
    /* A count lets the engine choose among all of them. */
    bool named = json_first(names) && json_is_empty(json_get(value, "Count"));
    return cdi || named || require_gpu(walk, "all");
}

/* HOST[:CONTAINER][:PERMISSIONS], or a CDI name, which may hold colons of its own. */
bool check_device_text(Walk *walk, Json *value) {
    const char *text = value->text;
    return require_device(walk,
                          *text == '/' ? arena_slice(walk->arena, text, strcspn(text, ":")) : text);
}

bool check_gpu(Walk *walk, Json *value) {
    return require_gpu(walk, value->text);
}
