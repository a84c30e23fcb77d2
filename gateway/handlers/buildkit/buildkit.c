#include "gateway/handlers/buildkit/buildkit.h"

#include "gateway/builds/builds.h"
#include "gateway/handlers/buildkit/calls.h"
#include "gateway/handlers/buildkit/grpc.h"
#include "policy/buildkit/names.h"

static bool has_buildkit(Context *context) {
    return context->engine->traits.buildkit ||
           judge_refuse(&context->judge, RULE_DENIED_ENDPOINT,
                        "%s has no BuildKit; set DOCKER_BUILDKIT=0, or use %s build",
                        engine_kind_title(context->engine->traits.kind),
                        engine_kind_name(context->engine->traits.kind));
}

static void read_engine(void *data) {
    GrpcProxy *proxy = data;
    http2_run(&proxy->engine);
    /* Lets each call under way tell the client why it failed. */
    task_sleep(0);
    socket_abort(proxy->client.socket);
}

bool handle_grpc(Exchange *exchange) {
    Socket *client = NULL, *engine = NULL;
    if (!has_buildkit(&exchange->context) || !exchange_upgrade(exchange, "h2c", &client, &engine))
        return false;
    GrpcProxy proxy = {.context = &exchange->context};
    if (http2_init(&proxy.client, client, grpc_start, &proxy) &&
        http2_init(&proxy.engine, engine, NULL, &proxy) &&
        task_group_start(&proxy.tasks, read_engine, &proxy) == 0) {
        http2_run(&proxy.client);
        socket_abort(engine);
        task_group_wait(&proxy.tasks);
    }
    grpc_forget_refusal(&proxy, NULL);
    http2_deinit(&proxy.client);
    http2_deinit(&proxy.engine);
    return true;
}

/* On a session the engine is the caller, and all that it asks for is done by the client, inside
 * its sandbox. So the bytes pass unread. */
bool handle_session(Exchange *exchange) {
    Context *context = &exchange->context;
    if (!has_buildkit(context))
        return false;
    const char *id = names_open_session(&context->judge, &exchange->request.headers);
    if (!id || !exchange_tunnel(exchange, "h2c"))
        return false;
    /* The engine declines an ID that is in use, so this one is nobody else's. */
    if (exchange->answered == 101)
        owned_add(&context->gateway->builds->sessions, id);
    return true;
}
