#include "gateway/buildkit/buildkit.h"

#include "gateway/buildkit/errand.h"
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
    Link *link = data;
    channel_run(&link->engine);
    /* By now each call under way has told the client why. */
    socket_abort(link->client.socket);
    link_leave(link);
}

bool buildkit_grpc(Exchange *exchange) {
    Socket *client = NULL, *engine = NULL;
    if (!has_buildkit(exchange) || !exchange_upgrade(exchange, "h2c", &client, &engine))
        return false;
    Link link = {.exchange = exchange, .tasks = 1};
    if (channel_init(&link.client, client, errand_start, &link) &&
        channel_init(&link.engine, engine, NULL, &link) && task_start(read_engine, &link) == 0) {
        channel_run(&link.client);
        socket_abort(engine);
        link.closer = task_current();
        while (link.tasks)
            task_wait(WAIT_FOREVER);
    }
    channel_deinit(&link.client);
    channel_deinit(&link.engine);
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
