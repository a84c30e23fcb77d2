#include "gateway/handlers/objects/other_mounts.h"

#include "backends/pins/pins.h"
#include "common/base/path.h"
#include "gateway/mounts/mounts.h"
#include "gateway/mounts/survey.h"
#include "policy/mounts/label.h"

static bool is_taken(const Plan *plan, const char *target) {
    const Mount *mount = plan->first;
    while (mount && !text_equals(mount->target, target))
        mount = mount->next;
    return mount != NULL;
}

static bool names_target(Arena *arena, const char *spelled, const char *target) {
    return spelled && text_equals(path_clean(arena, spelled), target);
}

static bool is_tmpfs(Arena *arena, const Json *body, const char *target) {
    JSON_EACH(entry, JSON_AT(body, "HostConfig", "Tmpfs"))
        if (names_target(arena, entry->key, target))
            return true;
    const Json *mounts = json_get(body, "mounts");
    JSON_EACH(entry, mounts ? mounts : JSON_AT(body, "HostConfig", "Mounts"))
        if (text_equals(json_text(json_get_folded(entry, "type")), "tmpfs") &&
            names_target(arena, json_text(json_get(entry, mounts ? "destination" : "Target")),
                         target))
            return true;
    return false;
}

void other_mounts_add_own(Exchange *exchange, Plan *plan) {
    Context *context = &exchange->context;
    const Strings *targets = &exchange->findings.other_targets;
    for (size_t i = 0; i < targets->count && plan->count <= PLAN_MOUNTS_MAX; i++) {
        const char *target = path_clean(context->arena, targets->items[i]);
        Role role =
            is_tmpfs(context->arena, exchange->request.body, target) ? ROLE_TMPFS : ROLE_VOLUME;
        plan_add(context->arena, plan, &(Mount){.role = role, .target = target, .directory = true});
    }
}

bool other_mounts_pod_label(Exchange *exchange, const char **label) {
    const char *pod = json_text_or(json_get(exchange->request.body, "pod"), "");
    Json *inspect = NULL;
    if (*pod && !context_fetch(&exchange->context,
                               object_inspect_path(&exchange->context, OBJECT_POD, pod), &inspect))
        return false;
    *label = label_of(inspect);
    return true;
}

static bool add_pod_binds(Context *context, const Sensitive *sensitive, const char *label,
                          Plan *plan) {
    Plan pod;
    if (!label_decode(context->arena, label, &pod))
        return judge_refuse(
            &context->judge, RULE_BIND_MOUNT,
            "this release cannot read the pod's record of its binds; create the pod anew");
    const Mount *bind;
    LIST_EACH(bind, pod.first)
        if (bind->source && !is_taken(plan, bind->target) &&
            !survey_add_bind(context, sensitive, plan, *bind))
            return false;
    return true;
}

static bool inherit(Exchange *exchange, const Sensitive *sensitive, const Json *point,
                    bool read_only, Plan *plan) {
    Context *context = &exchange->context;
    const char *type = json_text(json_get(point, "Type"));
    const char *target =
        path_clean(context->arena, json_text_or(json_get(point, "Destination"), "/"));
    read_only = read_only || !json_is_true(json_get(point, "RW"));
    if (is_taken(plan, target))
        return true;
    if (text_equals(type, "bind"))
        return survey_add_bind(context, sensitive, plan,
                               (Mount){.source = json_text_or(json_get(point, "Source"), "/"),
                                       .target = target,
                                       .read_only = read_only});
    if (text_equals(type, "volume")) {
        pins_add_volume(context->arena, &exchange->request,
                        json_text_or(json_get(point, "Name"), "-"), target, read_only);
        plan_add(context->arena, plan,
                 &(Mount){.role = ROLE_VOLUME, .target = target, .directory = true});
    }
    return true;
}

static bool inspect_as_asked(Context *context, const char *id, Json **inspect) {
    if (!container_inspect(context, id, inspect))
        return false;
    const char *owner = json_text(JSON_AT(*inspect, "Config", "Labels", LABEL_ROOT));
    if (text_equals(owner, context->gateway->project.root))
        mounts_show_as_asked(context, *inspect);
    /* With the label still there, its pins would be taken for ordinary volumes, which hold a whole
     * root. */
    return !label_of(*inspect) || judge_refuse(&context->judge, RULE_VOLUMES_FROM,
                                               "the binds of container %.12s are another project's "
                                               "or release's; name the volumes instead",
                                               id);
}

static bool has_binds(const Json *inspect) {
    JSON_EACH(point, json_get(inspect, "Mounts"))
        if (text_equals(json_text(json_get(point, "Type")), "bind"))
            return true;
    return false;
}

/* Where no bind is involved, the engine can do it by itself. */
static void leave_to_engine(Exchange *exchange, Json *names) {
    Json *body = exchange->request.body;
    if (exchange->request.dialect == DIALECT_LIBPOD)
        json_set(body, "volumes_from", names);
    else
        json_set(json_ensure(exchange->context.arena, body, "HostConfig", JSON_OBJECT),
                 "VolumesFrom", names);
}

static bool expand_volumes_from(Exchange *exchange, const Sensitive *sensitive, Plan *plan) {
    Arena *arena = exchange->context.arena;
    Json *names = json_new(arena, JSON_ARRAY), *inspects = json_new(arena, JSON_ARRAY);
    bool involved = plan_has_host_paths(plan);
    const VolumesFrom *from;
    LIST_EACH(from, exchange->findings.volumes_from) {
        Json *inspect = NULL;
        if (!inspect_as_asked(&exchange->context, from->container, &inspect))
            return false;
        involved = involved || has_binds(inspect);
        json_push(inspects, inspect);
        json_push(names, json_new_string(arena, arena_format(arena, "%s%s", from->container,
                                                             from->read_only ? ":ro" : "")));
    }
    if (!involved) {
        leave_to_engine(exchange, names);
        return true;
    }
    plan->volumes_from = names;
    from = exchange->findings.volumes_from;
    for (const Json *inspect = json_first(inspects); inspect;
         inspect = inspect->next, from = from->next)
        JSON_EACH(point, json_get(inspect, "Mounts"))
            if (!inherit(exchange, sensitive, point, from->read_only, plan))
                return false;
    return true;
}

bool other_mounts_add_inherited(Exchange *exchange, const Sensitive *sensitive,
                                const char *pod_label, Plan *plan) {
    return (!pod_label || add_pod_binds(&exchange->context, sensitive, pod_label, plan)) &&
           (!exchange->findings.volumes_from || expand_volumes_from(exchange, sensitive, plan));
}
