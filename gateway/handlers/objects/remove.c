/* Removes one object, and nothing outside the project along with it. */
#include "common/base/url.h"
#include "gateway/handlers/objects/handlers.h"
#include "gateway/images/dangling.h"
#include "gateway/mounts/mounts.h"
#include "gateway/ownership/imports.h"
#include "gateway/ownership/ownership.h"

/* Whether @outsider depends on a container of the project. Also true, with the verdict set, if the
 * engine does not say. */
static bool depends_on_own(Context *context, const char *outsider) {
    Json *inspect = NULL;
    const char *path = native_path(context, "/containers/%s/json", outsider);
    int status = context_ask(context, "GET", path, NULL, &inspect);
    if (status != 200)
        return status != 404 && !context_complain(context, status, inspect);
    JSON_EACH(dependency, json_get(inspect, "Dependencies")) {
        Ownership ownership = ownership_look_up(context, OBJECT_CONTAINER,
                                                json_text_or(dependency, ""), &(Object){0});
        if (ownership == OWNERSHIP_OWN || ownership == OWNERSHIP_UNKNOWN)
            return true;
    }
    return false;
}

/* Podman's `force` also removes the containers that use a volume or network, and `depend` those
 * that need a container. If one of those is not the project's, the flag is dropped, and the engine
 * refuses as it would without it. */
static bool spare_outsiders(Exchange *exchange, const Json *object) {
    Context *context = &exchange->context;
    Arena *arena = context->arena;
    Request *request = &exchange->request;
    ObjectKind kind = request->route->object;
    const char *key = kind == OBJECT_CONTAINER ? "depend" : "force";
    if (!context->engine->traits.force_removes_containers || kind == OBJECT_POD ||
        !request_flag(request, key))
        return true;
    Json *filters = json_new(arena, JSON_OBJECT), *containers = NULL;
    if (kind != OBJECT_CONTAINER)
        json_push(json_ensure(arena, filters, object_noun(kind), JSON_ARRAY),
                  json_new_string(arena, object_name(object)));
    if (!context_fetch_list(context,
                            native_path(context, "/containers/json?all=true&filters=%s",
                                        url_escaped(arena, json_encode(arena, filters))),
                            &containers))
        return false;
    JSON_EACH(container, containers)
        if (ownership_of(context, OBJECT_CONTAINER, container) != OWNERSHIP_OWN &&
            (kind != OBJECT_CONTAINER ||
             depends_on_own(context, object_id(OBJECT_CONTAINER, container))))
            pairs_remove(&request->query, key);
    return !context->judge.verdict.status;
}

/* With some flags the engine takes the removal of a missing object as done. */
bool handle_remove_missing(Exchange *exchange) {
    const Request *request = &exchange->request;
    bool ignored = request->dialect == DIALECT_LIBPOD && request_flag(request, "ignore");
    if (!ignored && !(request->route->object == OBJECT_VOLUME && request_flag(request, "force")))
        return false;
    exchange->context.judge.verdict = (Verdict){0};
    exchange->outcome = "it did not exist";
    return ignored
               ? exchange_answer_json(exchange, 200, json_new(exchange->context.arena, JSON_ARRAY))
               : exchange_answer(exchange, &(Reply){.status = 204});
}

/* Podman 4 repeats what it was asked to remove. */
static Bytes report_with_names(const Exchange *exchange, Bytes reply) {
    Arena *arena = exchange->context.arena;
    Json *reports = bytes_find(reply, "\"RawInput\"") ? json_parse_reply(arena, reply) : NULL;
    JSON_EACH(report, reports) {
        const char *name =
            exchange_name_for(exchange, json_text_or(json_get(report, "RawInput"), ""));
        if (name)
            json_set_string(arena, report, "RawInput", name);
    }
    return reports ? bytes_of(json_encode(arena, reports)) : reply;
}

bool handle_remove(Exchange *exchange) {
    Context *context = &exchange->context;
    Request *request = &exchange->request;
    ObjectKind kind = request->route->object;
    const Json *object = exchange->object.inspect;
    Reply reply;
    if (object)
        request->name = object_removal_name(context, kind, object);
    if ((kind == OBJECT_VOLUME && !import_require_none(context, request->name)) ||
        !spare_outsiders(exchange, object) || !exchange_call(exchange, &reply))
        return false;
    mounts_removed(context, kind == OBJECT_CONTAINER ? request->name : NULL);
    /* The container may have been the last to use an image that a build has replaced. */
    if (kind == OBJECT_CONTAINER)
        dangling_remove_superseded(context);
    reply.body = report_with_names(exchange, reply.body);
    return exchange_answer(exchange, &reply);
}
