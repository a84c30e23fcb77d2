/* What the engine says about itself. */
#include "gateway/handlers/objects/handlers.h"
#include "gateway/ownership/ownership.h"

bool handle_ping(Exchange *exchange) {
    Reply reply;
    if (!exchange_open(exchange, &reply))
        return false;
    pairs_add(exchange->context.arena, &reply.headers, GATEWAY_HEADER, GATEWAY_VERSION);
    return exchange_hand_over(exchange, &reply);
}

static int64_t count_in_state(const Json *containers, const char *state) {
    int64_t count = 0;
    JSON_EACH(container, containers)
        count += text_equals(json_text(json_get(container, "State")), state);
    return count;
}

static void count_own_containers(Arena *arena, Json *info, const Json *containers, bool libpod) {
    static const char *const keys[][2] = {{"Containers", "number"},
                                          {"ContainersRunning", "running"},
                                          {"ContainersPaused", "paused"},
                                          {"ContainersStopped", "stopped"}};
    int64_t counts[] = {(int64_t)json_count(containers), count_in_state(containers, "running"),
                        count_in_state(containers, "paused"), 0};
    counts[3] = counts[0] - counts[1] - counts[2];
    Json *place = libpod ? JSON_AT(info, "store", "containerStore") : info;
    for (size_t i = 0; i < COUNT(keys); i++)
        json_set(place, keys[i][libpod], json_new_integer(arena, counts[i]));
}

bool handle_info(Exchange *exchange) {
    Context *context = &exchange->context;
    /* Podman reports its environment's proxies with their passwords. */
    static const char *const proxies[] = {"HttpProxy", "HttpsProxy", "NoProxy"};
    Arena *arena = context->arena;
    Reply reply;
    Json *containers = NULL;
    if (!exchange_call(exchange, &reply))
        return false;
    if (reply.status != 200)
        return exchange_answer(exchange, &reply);
    Json *info = json_parse_reply(arena, reply.body);
    if (!json_is(info, JSON_OBJECT))
        return context_complain(context, reply.status, NULL);
    if (!ownership_list_containers(context, true, &containers))
        return false;
    count_own_containers(arena, info, containers, exchange->request.dialect == DIALECT_LIBPOD);
    for (size_t i = 0; i < COUNT(proxies); i++)
        if (json_get(info, proxies[i]))
            json_set_string(arena, info, proxies[i], "");
    return exchange_answer_json(exchange, 200, info);
}

/* Test suites leave the swarm to tidy up. It is never forwarded: the user may be joining one. */
bool handle_swarm_leave(Exchange *exchange) {
    Context *context = &exchange->context;
    Json *info = NULL, *answer = json_new(context->arena, JSON_OBJECT);
    if (!context_fetch(context, "/info", &info))
        return false;
    if (!text_equals(json_text(JSON_AT(info, "Swarm", "LocalNodeState")), "inactive"))
        return judge_refuse(&context->judge, RULE_DENIED_ENDPOINT,
                            "the swarm is the user's; ask the user to leave it");
    json_set_string(context->arena, answer, "message", "This node is not part of a swarm");
    return exchange_answer_json(exchange, 503, answer);
}

/* `docker inspect NAME` tries every kind of object, and would end with a refusal about plugins. */
bool handle_plugin_inspect(Exchange *exchange) {
    exchange->context.judge.verdict.cause = "";
    return judge_fail(&exchange->context.judge, 404, "plugin \"%s\" not found",
                      exchange->request.name);
}
