#include "gateway/objects/ownership.h"

#include "common/base/url.h"
#include "gateway/archives/freezer.h"
#include "gateway/binds/binds.h"
#include "gateway/objects/objects.h"

#include <ctype.h>
#include <string.h>

const char *ownership_filter(Arena *arena, const Project *project) {
    return url_escaped(arena, project->owner_filter);
}

bool ownership_missing(Exchange *exchange, ObjectKind kind, const char *name) {
    static const struct {
        const char *before, *after, *cause;
    } shapes[ENGINE_KINDS][OBJECT_KINDS] = {
        [ENGINE_DOCKER] =
            {
                [OBJECT_CONTAINER] = {"No such container: ", "", ""},
                [OBJECT_POD] = {"No such pod: ", "", ""},
                [OBJECT_VOLUME] = {"get ", ": no such volume", ""},
                [OBJECT_NETWORK] = {"network ", " not found", ""},
                [OBJECT_EXEC] = {"No such exec instance: ", "", ""},
            },
        [ENGINE_PODMAN] =
            {
                [OBJECT_CONTAINER] = {"no container with name or ID \"",
                                      "\" found: ", "no such container"},
                [OBJECT_POD] = {"no pod with name or ID ", " found: ", "no such pod"},
                [OBJECT_VOLUME] = {"volume with name ", " not found: ", "no such volume"},
                [OBJECT_NETWORK] = {"unable to find network with name or ID ", ": ",
                                    "network not found"},
                [OBJECT_EXEC] = {"no exec session with ID ", " found: ", "no such exec session"},
            },
    };
    EngineKind engine = exchange->engine->traits.kind;
    if (exchange->judge.verdict.status)
        return false;
    exchange->judge.verdict.cause = shapes[engine][kind].cause;
    return judge_fail(&exchange->judge, 404, "%s%s%s%s", shapes[engine][kind].before, name,
                      shapes[engine][kind].after, shapes[engine][kind].cause);
}

bool ownership_name_taken(Exchange *exchange, ObjectKind kind, const char *name) {
    const char *noun = object_noun(kind);
    if (kind == OBJECT_POD)
        return judge_fail(&exchange->judge, 409,
                          "the name \"%s\" is held by a pod outside this project, and pods cannot "
                          "be shared; choose another name",
                          name);
    return judge_fail(&exchange->judge, 409,
                      "the name \"%s\" is held by a %s outside this project; choose another name, "
                      "or ask the user to list it under shared.%ss in the policy",
                      name, noun, noun);
}

static Standing exec_standing(Exchange *exchange, const Json *exec) {
    const char *container = json_text_or(json_get(exec, "ContainerID"), "");
    if (known_has(&exchange->gateway->objects->known, OBJECT_CONTAINER, container))
        return STANDING_OWN;
    return ownership_look_up(exchange, OBJECT_CONTAINER, container, &(Object){0});
}

bool ownership_is_name(const char *name) {
    /* Podman reads % in a name as a wildcard, and Docker a slash as a link's alias. */
    const char *at = name;
    while (isalnum((unsigned char)*at) || *at == '_' || *at == '.' || *at == '-')
        at++;
    return !*at && at != name && *name != '.';
}

Standing ownership_look_up(Exchange *exchange, ObjectKind kind, const char *name, Object *object) {
    *object = (Object){0};
    name += kind == OBJECT_CONTAINER && *name == '/';
    /* Docker lets a network have almost any name. */
    if (kind == OBJECT_NETWORK ? !*name || text_among(name, ". ..") || strpbrk(name, "/%")
                               : !ownership_is_name(name))
        return STANDING_MISSING;
    const char *path = arena_format(exchange->arena, "%s%s", object_path(exchange, kind, name),
                                    object_has_json_route(exchange, kind) ? "/json" : "");
    int status = exchange_ask(exchange, "GET", path, NULL, &object->inspect);
    if (status == 404)
        return STANDING_MISSING;
    object->id = object_id(kind, object->inspect);
    if (status != 200 || !*object->id) {
        exchange_complain(exchange, status, object->inspect);
        return STANDING_UNKNOWN;
    }
    if (kind == OBJECT_VOLUME && !text_equals(object->id, name))
        return STANDING_MISSING;
    Standing standing = kind == OBJECT_EXEC ? exec_standing(exchange, object->inspect)
                                            : object_standing(exchange, kind, object->inspect);
    if (standing == STANDING_OWN)
        known_add(&exchange->gateway->objects->known, kind, object->id);
    object->shared = standing != STANDING_OWN;
    return standing;
}

bool ownership_inspect(Exchange *exchange, ObjectKind kind, const char *name, Object *object) {
    bool is_network = kind == OBJECT_NETWORK;
    if (is_network && network_is_default_name(exchange, name))
        return network_ensure_default(exchange, object);
    Standing standing = ownership_look_up(exchange, kind, name, object);
    if (is_network && standing >= STANDING_BUILT_IN &&
        network_is_default_name(exchange, object_name(object->inspect)))
        return network_ensure_default(exchange, object);
    return standing >= STANDING_BUILT_IN || ownership_missing(exchange, kind, name);
}

bool ownership_resolve(Exchange *exchange, ObjectKind kind, const char *name, Object *object) {
    *object = (Object){.id = name};
    return known_has(&exchange->gateway->objects->known, kind, name) ||
           ownership_inspect(exchange, kind, name, object);
}

bool ownership_refuse_shared(Exchange *exchange, ObjectKind kind, const char *name) {
    return judge_refuse(&exchange->judge, RULE_SHARED_OBJECT,
                        "the %s \"%s\" is shared with this project, which may use it but not stop, "
                        "change or remove it; make one of your own",
                        object_noun(kind), name);
}

bool ownership_resolve_route(Exchange *exchange, Json **inspect) {
    Request *request = &exchange->request;
    ObjectKind kind = request->route->object;
    Object object;
    if (kind == OBJECT_NONE || !request->name)
        return true;
    if (!(inspect ? ownership_inspect : ownership_resolve)(exchange, kind, request->name, &object))
        return false;
    if (object.shared && (request->route->flags & ROUTE_OWNER_ONLY))
        return ownership_refuse_shared(exchange, kind, request->name);
    if (inspect)
        *inspect = object.inspect;
    exchange_note_name(exchange, object.id, request->name);
    request->name = object.id;
    exchange->shared = object.shared;
    return freezer_admit_route(exchange) &&
           ((kind != OBJECT_CONTAINER && kind != OBJECT_POD) || binds_admit(exchange));
}

Json *ownership_labels(Arena *arena, const Project *project, const Json *others) {
    Json *labels =
        json_is(others, JSON_OBJECT) ? json_clone(arena, others) : json_new(arena, JSON_OBJECT);
    json_set_string(arena, labels, LABEL_ROOT, project->root);
    json_set_string(arena, labels, LABEL_SLUG, project->slug);
    return labels;
}
