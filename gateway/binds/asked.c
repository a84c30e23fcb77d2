#include "gateway/binds/asked.h"

#include "common/base/path.h"
#include "common/base/url.h"
#include "gateway/binds/binds.h"
#include "gateway/binds/nested.h"
#include "gateway/binds/survey.h"
#include "policy/mounts/label.h"

static bool add_bind(Exchange *exchange, const Sensitive *sensitive, Plan *plan, Mount bind) {
    bind.path = nested_socket_for(exchange, bind.source);
    bind.role = bind.path ? ROLE_SOCKET : ROLE_BIND;
    if (plan_is_system_file(bind.source) && sensitive_care(sensitive, bind.source) != CARE_HIDE) {
        bind.role = ROLE_SYSTEM;
        bind.path = bind.source;
        bind.read_only = true;
    }
    if (plan->count >= PLAN_MOUNTS_MAX)
        return judge_refuse(&exchange->judge, RULE_BIND_MOUNT,
                            "more than %d binds; mount the folder above them", PLAN_MOUNTS_MAX);
    return (bind.path || survey_source(exchange, sensitive, &bind)) &&
           (plan_add(exchange->arena, plan, &bind) ||
            judge_fail(&exchange->judge, 503, "out of memory"));
}

bool asked_add_binds(Exchange *exchange, const Sensitive *sensitive, Plan *plan) {
    const Bind *bind;
    LIST_EACH(bind, exchange->findings.binds)
        if (!add_bind(exchange, sensitive, plan,
                      (Mount){.source = bind->source,
                              .target = bind->target,
                              .read_only = bind->read_only,
                              .make_source = bind->make_source,
                              .relabel = bind->relabel,
                              .field = bind->field,
                              .asked = bind->asked}))
            return false;
    return true;
}

bool asked_has_sources(const Plan *plan) {
    return plan_needs_hold(plan) || plan_find(plan, ROLE_SYSTEM);
}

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

void asked_add_others(Exchange *exchange, Plan *plan) {
    const Strings *targets = &exchange->findings.other_targets;
    for (size_t i = 0; i < targets->count && plan->count <= PLAN_MOUNTS_MAX; i++) {
        const char *target = path_clean(exchange->arena, targets->items[i]);
        Role role =
            is_tmpfs(exchange->arena, exchange->request.body, target) ? ROLE_TMPFS : ROLE_VOLUME;
        plan_add(exchange->arena, plan,
                 &(Mount){.role = role, .target = target, .directory = true});
    }
}

bool asked_pod_label(Exchange *exchange, const char **label) {
    const char *pod = json_text_or(json_get(exchange->request.body, "pod"), "");
    Json *inspect = NULL;
    if (*pod && !exchange_fetch(exchange,
                                arena_format(exchange->arena, "/libpod/pods/%s/json",
                                             url_escaped(exchange->arena, pod)),
                                &inspect))
        return false;
    *label = label_of(inspect);
    return true;
}

static bool add_pod_binds(Exchange *exchange, const Sensitive *sensitive, const char *label,
                          Plan *plan) {
    Plan pod;
    if (!label_decode(exchange->arena, label, &pod))
        return judge_refuse(
            &exchange->judge, RULE_BIND_MOUNT,
            "this release cannot read the pod's record of its binds; create the pod anew");
    const Mount *bind;
    LIST_EACH(bind, pod.first)
        if (bind->source && !is_taken(plan, bind->target) &&
            !add_bind(exchange, sensitive, plan, *bind))
            return false;
    return true;
}

static bool inherit(Exchange *exchange, const Sensitive *sensitive, const Json *point,
                    bool read_only, Plan *plan) {
    const char *type = json_text(json_get(point, "Type"));
    const char *target =
        path_clean(exchange->arena, json_text_or(json_get(point, "Destination"), "/"));
    read_only = read_only || !json_is_true(json_get(point, "RW"));
    if (is_taken(plan, target))
        return true;
    if (text_equals(type, "bind"))
        return add_bind(exchange, sensitive, plan,
                        (Mount){.source = json_text_or(json_get(point, "Source"), "/"),
                                .target = target,
                                .read_only = read_only});
    if (text_equals(type, "volume")) {
        pins_add_volume(exchange->arena, &exchange->request,
                        json_text_or(json_get(point, "Name"), "-"), target, read_only);
        plan_add(exchange->arena, plan,
                 &(Mount){.role = ROLE_VOLUME, .target = target, .directory = true});
    }
    return true;
}

static bool inspect_as_asked(Exchange *exchange, const char *id, Json **inspect) {
    if (!exchange_fetch_container(exchange, id, inspect))
        return false;
    const char *owner = json_text(JSON_AT(*inspect, "Config", "Labels", LABEL_ROOT));
    if (text_equals(owner, exchange->gateway->project.root))
        binds_show_as_asked(exchange, *inspect);
    /* Its pins would pass for volumes that hold a whole root. */
    return !label_of(*inspect) || judge_refuse(&exchange->judge, RULE_VOLUMES_FROM,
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
        json_set(json_ensure(exchange->arena, body, "HostConfig", JSON_OBJECT), "VolumesFrom",
                 names);
}

static bool expand_volumes_from(Exchange *exchange, const Sensitive *sensitive, Plan *plan) {
    Arena *arena = exchange->arena;
    Json *names = json_new(arena, JSON_ARRAY), *inspects = json_new(arena, JSON_ARRAY);
    bool involved = asked_has_sources(plan);
    const VolumesFrom *from;
    LIST_EACH(from, exchange->findings.volumes_from) {
        Json *inspect = NULL;
        if (!inspect_as_asked(exchange, from->container, &inspect))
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

bool asked_add_inherited(Exchange *exchange, const Sensitive *sensitive, const char *pod_label,
                         Plan *plan) {
    return (!pod_label || add_pod_binds(exchange, sensitive, pod_label, plan)) &&
           (!exchange->findings.volumes_from || expand_volumes_from(exchange, sensitive, plan));
}
