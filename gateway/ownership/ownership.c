#include "gateway/ownership/ownership.h"

#include "common/base/url.h"
#include "gateway/ownership/anonymous.h"
#include "gateway/ownership/state.h"
#include "policy/fields/rules.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

int ownership_open(Gateway *gateway) {
    gateway->objects = calloc(1, sizeof *gateway->objects);
    return gateway->objects ? 0 : -ENOMEM;
}

bool ownership_is_default_network(const Context *context, const char *name) {
    return body_is_default_network(&context->judge, name) ||
           text_equals(name, context->judge.project->network);
}

Ownership ownership_of(const Context *context, ObjectKind kind, const Json *object) {
    const Json *labels = object_labels(object);
    const char *name = object_name(object);
    if (text_equals(json_text(json_get(labels, LABEL_ROOT)), context->judge.project->root))
        return OWNERSHIP_OWN;
    /* A wide `shared` pattern must not hand out the volume that holds a whole root. */
    if (!json_is_empty(json_get(labels, LABEL_INTERNAL)))
        return OWNERSHIP_FOREIGN;
    if (kind == OBJECT_VOLUME && anonymous_is_own(context->gateway, context->engine, name))
        return OWNERSHIP_OWN;
    if (kind == OBJECT_NETWORK && text_equals(name, "host"))
        return OWNERSHIP_FOREIGN;
    if (kind == OBJECT_NETWORK &&
        (text_equals(name, "none") || ownership_is_default_network(context, name)))
        return OWNERSHIP_BUILT_IN;
    return strings_match(&context->judge.policy->shared[kind], name) ? OWNERSHIP_SHARED
                                                                     : OWNERSHIP_FOREIGN;
}

const char *ownership_filter(Arena *arena, const Project *project) {
    return url_escaped(arena, project->owner_filter);
}

bool ownership_name_taken(Context *context, ObjectKind kind, const char *name) {
    const char *noun = object_noun(kind);
    if (kind == OBJECT_POD)
        return judge_fail(&context->judge, 409,
                          "the name \"%s\" is held by a pod outside this project, and pods cannot "
                          "be shared; choose another name",
                          name);
    return judge_fail(&context->judge, 409,
                      "the name \"%s\" is held by a %s outside this project; choose another name, "
                      "or ask the user to list it under shared.%ss in the policy",
                      name, noun, noun);
}

static Ownership exec_ownership(Context *context, const Json *exec) {
    const char *container = json_text_or(json_get(exec, "ContainerID"), "");
    if (known_has(known_of(context), OBJECT_CONTAINER, container))
        return OWNERSHIP_OWN;
    return ownership_look_up(context, OBJECT_CONTAINER, container, &(Object){0});
}

bool ownership_is_name(const char *name) {
    /* Podman reads % in a name as a wildcard, and Docker a slash as a link's alias. */
    const char *at = name;
    while (isalnum((unsigned char)*at) || *at == '_' || *at == '.' || *at == '-')
        at++;
    return !*at && at != name && *name != '.';
}

Ownership ownership_look_up(Context *context, ObjectKind kind, const char *name, Object *object) {
    *object = (Object){0};
    name += kind == OBJECT_CONTAINER && *name == '/';
    /* Docker lets a network have almost any name. */
    if (kind == OBJECT_NETWORK ? !*name || text_among(name, ". ..") || strpbrk(name, "/%")
                               : !ownership_is_name(name))
        return OWNERSHIP_MISSING;
    const char *path = object_inspect_path(context, kind, name);
    int status = context_ask(context, "GET", path, NULL, &object->inspect);
    if (status == 404)
        return OWNERSHIP_MISSING;
    object->id = object_id(kind, object->inspect);
    if (status != 200 || !*object->id) {
        context_complain(context, status, object->inspect);
        return OWNERSHIP_UNKNOWN;
    }
    if (kind == OBJECT_VOLUME && !text_equals(object->id, name))
        return OWNERSHIP_MISSING;
    Ownership ownership = kind == OBJECT_EXEC ? exec_ownership(context, object->inspect)
                                              : ownership_of(context, kind, object->inspect);
    if (ownership == OWNERSHIP_OWN)
        known_add(known_of(context), kind, object->id);
    object->shared = ownership != OWNERSHIP_OWN;
    return ownership;
}

Ownership ownership_of_name(Context *context, ObjectKind kind, const char *name) {
    Object holder;
    if (!name)
        return OWNERSHIP_MISSING;
    Ownership ownership = ownership_look_up(context, kind, name, &holder);
    bool by_id = ownership > OWNERSHIP_MISSING &&
                 !text_equals(object_name(holder.inspect), name + (*name == '/'));
    return by_id ? OWNERSHIP_MISSING : ownership;
}

bool ownership_inspect(Context *context, ObjectKind kind, const char *name, Object *object) {
    return ownership_look_up(context, kind, name, object) >= OWNERSHIP_BUILT_IN ||
           object_not_found(context, kind, name);
}

bool ownership_resolve(Context *context, ObjectKind kind, const char *name, Object *object) {
    *object = (Object){.id = name};
    return known_has(known_of(context), kind, name) ||
           ownership_inspect(context, kind, name, object);
}

bool ownership_refuse_shared(Context *context, ObjectKind kind, const char *name) {
    return judge_refuse(&context->judge, RULE_SHARED_OBJECT,
                        "the %s \"%s\" is shared with this project, which may use it but not stop, "
                        "change or remove it; make one of your own",
                        object_noun(kind), name);
}

Json *ownership_labels(Arena *arena, const Project *project, const Json *others) {
    Json *labels =
        json_is(others, JSON_OBJECT) ? json_clone(arena, others) : json_new(arena, JSON_OBJECT);
    json_set_string(arena, labels, LABEL_ROOT, project->root);
    json_set_string(arena, labels, LABEL_SLUG, project->slug);
    return labels;
}

bool ownership_list_containers(Context *context, bool all, Json **entries) {
    const char *query =
        arena_format(context->arena, "?filters=%s%s",
                     ownership_filter(context->arena, context->judge.project), all ? "&all=1" : "");
    return objects_list(context, OBJECT_CONTAINER, query, entries);
}
