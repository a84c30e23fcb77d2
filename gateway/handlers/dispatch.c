#include "gateway/handlers/dispatch.h"

#include "backends/search.h"
#include "gateway/archives/admission.h"
#include "gateway/archives/freezer.h"
#include "gateway/handlers/buildkit/buildkit.h"
#include "gateway/handlers/images/images.h"
#include "gateway/handlers/objects/handlers.h"
#include "gateway/handlers/steps/resolve.h"
#include "gateway/ownership/state.h"
#include "policy/fields/body.h"

static const struct {
    Handler *handle;
    Handler *judge; /* what must be decided before the body's names are resolved; may be NULL */
    Handler *if_missing; /* takes the place of `handle` after the route's name gave a 404 */
} actions[ACTION_COUNT] = {
    [ACTION_RELAY] = {handle_relay},
    [ACTION_PING] = {handle_ping},
    [ACTION_INFO] = {handle_info},
    [ACTION_EVENTS] = {handle_events},
    [ACTION_SWARM_LEAVE] = {handle_swarm_leave},
    [ACTION_PLUGIN_INSPECT] = {handle_plugin_inspect},
    [ACTION_CREATE] = {handle_create, .judge = judge_create},
    [ACTION_INSPECT] = {handle_inspect},
    [ACTION_LIST] = {handle_list},
    [ACTION_PRUNE] = {handle_prune},
    [ACTION_REMOVE] = {handle_remove, .if_missing = handle_remove_missing},
    [ACTION_RENAME] = {handle_rename},
    [ACTION_START] = {handle_start},
    [ACTION_RESTART] = {handle_start},
    [ACTION_INIT] = {handle_start},
    [ACTION_STOP] = {handle_stop},
    [ACTION_KILL] = {handle_stop},
    [ACTION_UNPAUSE] = {handle_unpause},
    [ACTION_UPDATE] = {handle_update},
    [ACTION_ATTACH] = {handle_attach},
    [ACTION_EXEC_CREATE] = {handle_exec_create},
    [ACTION_EXEC_START] = {handle_exec_start},
    [ACTION_STATS] = {handle_stats},
    [ACTION_CONNECT] = {handle_connect},
    [ACTION_VOLUME_IMPORT] = {handle_volume_import, .judge = judge_volume_import},
    [ACTION_ARCHIVE] = {handle_copy},
    [ACTION_IMAGE] = {handle_image},
    [ACTION_GRPC] = {handle_grpc},
    [ACTION_SESSION] = {handle_session},
};

/* A body that the route does not have is read and dropped: the engine would take a form's
 * fields for the query's. */
static bool decode_body(Exchange *exchange) {
    BodyKind kind = exchange->request.route->body;
    Bytes body = {0};
    if (kind == BODY_UPLOAD)
        return true;
    if (exchange->upload && !exchange_read_body(exchange, &body))
        return false;
    return kind == BODY_NONE ||
           request_decode_body(&exchange->context.judge, body, &exchange->request);
}

static bool find_engine(Exchange *exchange) {
    Context *context = &exchange->context;
    Engine *engines = context->gateway->engines;
    context->engine = engine_for_socket(engines, exchange->socket_kind);
    if (!context->engine)
        return engine_fail_absent(engines, &context->judge, exchange->socket_kind);
    context->judge.engine = &context->engine->traits;
    context->dialect = exchange->request.dialect;
    return context->dialect != DIALECT_LIBPOD || context->engine->traits.libpod ||
           judge_refuse(&context->judge, RULE_UNKNOWN_ENDPOINT,
                        "%s is Podman's API, but this socket leads to %s; use podman.sock",
                        exchange->request.path, engine_kind_title(context->engine->traits.kind));
}

/* Whether the engine will be given a name that must not pass to another owner once it is checked.
 */
static bool needs_names_lock(const Exchange *exchange) {
    const Route *route = exchange->request.route;
    bool removes = route->action == ACTION_REMOVE || route->action == ACTION_PRUNE;
    bool needed = route->object == OBJECT_VOLUME ? route->flags & ROUTE_CHANGES
                                                 : route->object == OBJECT_NETWORK && removes;
    const Reference *reference = NULL;
    LIST_EACH(reference, exchange->findings.references)
        needed |= reference->kind == OBJECT_VOLUME;
    return needed;
}

static bool admit(Exchange *exchange) {
    Context *context = &exchange->context;
    const Route *route = exchange->request.route;
    const char *id = exchange->object.id;
    if (route->action == ACTION_EXEC_START)
        return admission_for_exec(exchange->admission, context, id);
    if (route->object != OBJECT_CONTAINER || !id)
        return true;
    if (route->action == ACTION_ARCHIVE)
        freezer_await_unpaused(context, id);
    else if (route->action == ACTION_ATTACH || (route->flags & ROUTE_CHANGES))
        admission_for_container(exchange->admission, context, id);
    return true;
}

static bool run_action(Exchange *exchange) {
    Action action = exchange->request.route->action;
    if (actions[action].judge && !actions[action].judge(exchange))
        return false;
    if (!resolve_route(exchange))
        return exchange->context.judge.verdict.status == 404 && actions[action].if_missing &&
               actions[action].if_missing(exchange);
    return resolve_references(exchange) && admit(exchange) && actions[action].handle(exchange);
}

bool dispatch(Exchange *exchange, const HttpHead *head) {
    Judge *judge = &exchange->context.judge;
    Request *request = &exchange->request;
    if (!request_route(judge, head->method, head->target, &head->headers, request) ||
        !decode_body(exchange) || !find_engine(exchange) || !request_judge_query(judge, request) ||
        (request->body && !body_judge(judge, request, &exchange->findings)))
        return false;

    Admission admission = {0};
    exchange->admission = &admission;
    if (needs_names_lock(exchange))
        exchange->names_lock = task_lock(&exchange->context.gateway->objects->names_lock);
    bool handled = run_action(exchange);
    admission_end(&admission);
    exchange->admission = NULL;
    task_unlock(&exchange->count_lock);
    task_unlock(&exchange->names_lock);
    return handled;
}
