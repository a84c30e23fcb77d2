#include "gateway/mounts/foreign.h"

#include "common/base/path.h"
#include "common/system/resolve.h"
#include "gateway/core/gateway.h"
#include "policy/mounts/label.h"

#include <string.h>

const char *foreign_own_label(const Context *context, const Json *inspect) {
    const char *owner = json_text(JSON_AT(inspect, "Config", "Labels", LABEL_ROOT));
    return text_equals(owner, context->gateway->project.root) ? label_of(inspect) : NULL;
}

/* Whether the way to @source leads through a directory that the agent can write. */
static bool can_be_swapped(const Judge *judge, const char *source) {
    for (const char *end = source; *end && (end = strchr(end + 1, '/'));) {
        const char *above = arena_slice(judge->arena, source, (size_t)(end - source));
        BindRoot root =
            plan_root_of(judge->policy, judge->project, resolve_links(judge->arena, above));
        if (root.path && !root.read_only)
            return true;
    }
    return false;
}

static const char *bind_source(Arena *arena, const Json *point) {
    const char *source = json_text(json_get(point, "Source"));
    return source && text_equals(json_text(json_get(point, "Type")), "bind")
               ? path_clean(arena, source)
               : NULL;
}

bool foreign_judge_mounting(Context *context, const Json *inspect) {
    JSON_EACH(point, json_get(inspect, "Mounts")) {
        const char *source = bind_source(context->arena, point);
        if (source && can_be_swapped(&context->judge, source))
            return judge_refuse(
                &context->judge, RULE_UNPINNED_BIND,
                "this container was made outside the gateway and binds %s, which the "
                "engine would resolve afresh; ask the user to do this, or create the container "
                "here",
                source);
    }
    return true;
}

bool foreign_judge_copy(Context *context, const Json *inspect) {
    if (label_of(inspect))
        return judge_refuse(&context->judge, RULE_UNPINNED_BIND,
                            "this container's binds are guarded by another project's gateway; pipe "
                            "the files through exec instead");
    JSON_EACH(point, context->engine->traits.mounts_for_copy ? NULL : json_get(inspect, "Mounts")) {
        const char *source = bind_source(context->arena, point);
        if (source)
            return judge_refuse(
                &context->judge, RULE_UNPINNED_BIND,
                "this container was made outside the gateway and binds %s, whose "
                "options Podman can ignore when it copies; pipe the files through exec instead",
                source);
    }
    return foreign_judge_mounting(context, inspect);
}
