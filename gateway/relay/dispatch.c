/* The one way that a request takes: route, decode, judge, resolve, handle. */
#include "gateway/archives/freezer.h"
#include "gateway/binds/binds.h"
#include "gateway/buildkit/buildkit.h"
#include "gateway/images/images.h"
#include "gateway/objects/handlers.h"
#include "gateway/objects/objects.h"
#include "gateway/relay/connection.h"
#include "policy/fields/body.h"

/* The engine goes on with a change when its client hangs up, so its reply is awaited even then. */
static bool handle_relay(Exchange *exchange) {
    Reply reply;
    return exchange->request.route->flags & ROUTE_CHANGES
               ? exchange_call(exchange, &reply) && exchange_answer(exchange, &reply)
               : exchange_relay(exchange);
}

static const struct {
    Handler *handle;
    bool resolves; /* it resolves the name and the body's references in its own order */
} handlers[ACTION_COUNT] = {
    [ACTION_RELAY] = {handle_relay},
    [ACTION_PING] = {handle_ping},
    [ACTION_INFO] = {handle_info},
    [ACTION_EVENTS] = {handle_events},
    [ACTION_SWARM_LEAVE] = {handle_swarm_leave},
    [ACTION_PLUGIN_INSPECT] = {handle_plugin_inspect},
    [ACTION_CREATE] = {handle_create, .resolves = true},
    [ACTION_INSPECT] = {handle_inspect, .resolves = true},
    [ACTION_LIST] = {handle_list},
    [ACTION_PRUNE] = {handle_prune},
    [ACTION_REMOVE] = {handle_remove, .resolves = true},
    [ACTION_RENAME] = {handle_rename},
    [ACTION_START] = {handle_start, .resolves = true},
    [ACTION_UPDATE] = {handle_update},
    [ACTION_ATTACH] = {handle_attach},
    [ACTION_EXEC_CREATE] = {handle_exec_create},
    [ACTION_EXEC_START] = {handle_exec_start},
    [ACTION_STATS] = {handle_stats},
    [ACTION_CONNECT] = {handle_connect},
    [ACTION_VOLUME_IMPORT] = {handle_volume_import, .resolves = true},
    [ACTION_ARCHIVE] = {binds_archive},
    [ACTION_IMAGE] = {images_serve},
    [ACTION_GRPC] = {buildkit_grpc},
    [ACTION_SESSION] = {buildkit_session},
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
    return kind == BODY_NONE || request_decode_body(&exchange->judge, body, &exchange->request);
}

static bool find_engine(Exchange *exchange) {
    EngineKind kind = exchange->connection->door->kind;
    exchange->engine = gateway_engine(exchange->gateway, kind);
    if (!exchange->engine)
        return judge_fail(&exchange->judge, 502, "%s",
                          gateway_engine_problem(exchange->gateway, exchange->arena, kind));
    exchange->judge.engine = &exchange->engine->traits;
    if (exchange->request.dialect == DIALECT_LIBPOD &&
        exchange->judge.engine->kind != ENGINE_PODMAN)
        return judge_refuse(&exchange->judge, RULE_UNKNOWN_ENDPOINT,
                            "%s is Podman's API, but this socket leads to Docker; use podman.sock",
                            exchange->request.path);
    return true;
}

bool dispatch(Exchange *exchange, const HttpHead *head) {
    Judge *judge = &exchange->judge;
    Request *request = &exchange->request;
    if (!request_route(judge, head->method, head->target, &head->headers, request) ||
        !decode_body(exchange) || !find_engine(exchange) || !request_judge_query(judge, request))
        return false;
    if (request->body && !body_judge(judge, request, &exchange->findings))
        return false;
    SCOPED(task_unlock) TaskLock *names = objects_lock_names(exchange);
    Action action = request->route->action;
    bool handled = (handlers[action].resolves ||
                    (ownership_resolve_route(exchange, NULL) && references_resolve(exchange))) &&
                   handlers[action].handle(exchange);
    freezer_release(exchange);
    return handled;
}
