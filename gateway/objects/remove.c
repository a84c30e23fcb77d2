/* Removes one object, and nothing outside the project along with it. */
#include "common/base/url.h"
#include "gateway/binds/binds.h"
#include "gateway/images/images.h"
#include "gateway/objects/handlers.h"
#include "gateway/objects/objects.h"

/* Also true, with the verdict set, if the engine does not say. */
static bool depends_on_own(Exchange *exchange, const char *outsider) {
    Json *inspect = NULL;
    const char *path = arena_format(exchange->arena, "/libpod/containers/%s/json", outsider);
    int status = exchange_ask(exchange, "GET", path, NULL, &inspect);
    if (status != 200)
        return status != 404 && !exchange_complain(exchange, status, inspect);
    JSON_EACH(dependency, json_get(inspect, "Dependencies")) {
        Standing standing = ownership_look_up(exchange, OBJECT_CONTAINER,
                                              json_text_or(dependency, ""), &(Object){0});
        if (standing == STANDING_OWN || standing == STANDING_UNKNOWN)
            return true;
    }
    return false;
}

/* Podman's `force` also removes the containers that use a volume or network, and `depend` those
 * that need a container. With an outside one among them, the engine's plain refusal is right. */
static bool spare_outsiders(Exchange *exchange, const Json *object) {
    Arena *arena = exchange->arena;
    Request *request = &exchange->request;
    ObjectKind kind = request->route->object;
    const char *key = kind == OBJECT_CONTAINER ? "depend" : "force";
    if (exchange->engine->traits.kind != ENGINE_PODMAN || kind == OBJECT_POD ||
        !request_flag(request, key))
        return true;
    Json *filters = json_new(arena, JSON_OBJECT), *containers = NULL;
    if (kind != OBJECT_CONTAINER)
        json_push(json_ensure(arena, filters, object_noun(kind), JSON_ARRAY),
                  json_new_string(arena, object_name(object)));
    if (!exchange_fetch_list(exchange,
                             arena_format(arena, "/libpod/containers/json?all=true&filters=%s",
                                          url_escaped(arena, json_encode(arena, filters))),
                             &containers))
        return false;
    JSON_EACH(container, containers)
        if (object_standing(exchange, OBJECT_CONTAINER, container) != STANDING_OWN &&
            (kind != OBJECT_CONTAINER ||
             depends_on_own(exchange, object_id(OBJECT_CONTAINER, container))))
            pairs_remove(&request->query, key);
    return !exchange->judge.verdict.status;
}

/* The removals for which the engine takes a missing object as done. */
static bool answer_if_missing_is_fine(Exchange *exchange) {
    const Request *request = &exchange->request;
    if (exchange->judge.verdict.status != 404)
        return false;
    bool ignored = request->dialect == DIALECT_LIBPOD && request_flag(request, "ignore");
    if (!ignored && !(request->route->object == OBJECT_VOLUME && request_flag(request, "force")))
        return false;
    exchange->judge.verdict = (Verdict){0};
    exchange->outcome = "it did not exist";
    return ignored ? exchange_answer_json(exchange, 200, json_new(exchange->arena, JSON_ARRAY))
                   : exchange_answer(exchange, &(Reply){.status = 204});
}

bool handle_remove(Exchange *exchange) {
    ObjectKind kind = exchange->request.route->object;
    Json *object = NULL;
    Reply reply;
    if (!ownership_resolve_route(exchange, kind == OBJECT_CONTAINER ? NULL : &object))
        return answer_if_missing_is_fine(exchange);
    if (object)
        exchange->request.name = object_removal_name(exchange, kind, object);
    if (!volume_require_idle(exchange) || !spare_outsiders(exchange, object) ||
        !exchange_call(exchange, &reply))
        return false;
    binds_removed(exchange);
    if (kind == OBJECT_CONTAINER)
        images_containers_removed(exchange->gateway, exchange->engine);
    reply.body = removal_report_name(exchange, reply.body);
    return exchange_answer(exchange, &reply);
}
