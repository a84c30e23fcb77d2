#include "gateway/buildkit/buildkit.h"

#include "gateway/buildkit/grpc.h"
#include "policy/buildkit/names.h"

#include <errno.h>
#include <stdlib.h>

int buildkit_open(Gateway *gateway) {
    gateway->builds = calloc(1, sizeof *gateway->builds);
    return gateway->builds ? 0 : -ENOMEM;
}

static bool has_buildkit(Exchange *exchange) {
    return exchange->engine->traits.kind == ENGINE_DOCKER ||
           judge_refuse(&exchange->judge, RULE_DENIED_ENDPOINT,
                        "Podman has no BuildKit; set DOCKER_BUILDKIT=0, or use podman build");
}

static void read_engine(void *data) {
    GrpcProxy *proxy = data;
    http2_run(&proxy->engine);
    /* Lets each call under way tell the client why it failed. */
    task_sleep(0);
    socket_abort(proxy->client.socket);
}

bool buildkit_grpc(Exchange *exchange) {
    Socket *client = NULL, *engine = NULL;
    if (!has_buildkit(exchange) || !exchange_upgrade(exchange, "h2c", &client, &engine))
        return false;
    GrpcProxy proxy = {.exchange = exchange};
    if (http2_init(&proxy.client, client, grpc_start, &proxy) &&
        http2_init(&proxy.engine, engine, NULL, &proxy) &&
        task_group_start(&proxy.tasks, read_engine, &proxy) == 0) {
        http2_run(&proxy.client);
        socket_abort(engine);
        task_group_wait(&proxy.tasks);
    }
    http2_deinit(&proxy.client);
    http2_deinit(&proxy.engine);
    return true;
}

/* On a session the engine is the caller, and all that it asks for is done by the client, inside
 * its sandbox. So the bytes pass unread. */
bool buildkit_session(Exchange *exchange) {
    if (!has_buildkit(exchange))
        return false;
    const char *id = names_open_session(&exchange->judge, &exchange->request.headers);
    if (!id || !exchange_tunnel(exchange, "h2c"))
        return false;
    /* The engine declines an ID that is in use, so this one is nobody else's. */
    if (exchange->answered == 101)
        owned_add(&exchange->gateway->builds->sessions, id);
    return true;
}

bool buildkit_owns_session(const Gateway *gateway, const char *session) {
    return owned_await(&gateway->builds->sessions, names_session_id(session), SESSION_WAIT_MS);
}
