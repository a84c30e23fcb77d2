#include "gateway/handlers/objects/answers.h"

#include "gateway/ownership/ownership.h"

bool answer_with_warnings(Exchange *exchange, Reply *reply) {
    Arena *arena = exchange->context.arena;
    const Strings *warnings = &exchange->context.judge.verdict.warnings;
    Json *body =
        warnings->count && reply->status < 300 ? json_parse_reply(arena, reply->body) : NULL;
    if (json_get(body, "Warnings")) {
        Json *list = json_ensure(arena, body, "Warnings", JSON_ARRAY);
        for (size_t i = 0; i < warnings->count; i++)
            json_push(list, json_new_string(arena, arena_format(arena, "container-gateway: %s",
                                                                warnings->items[i])));
        reply->body = bytes_of(json_encode(arena, body));
    }
    return exchange_answer(exchange, reply);
}

bool answer_name_failure(Exchange *exchange, const char *name, const Reply *reply) {
    if ((reply->status == 409 || reply->status == 500) &&
        ownership_of_name(&exchange->context, exchange->request.route->object, name) ==
            OWNERSHIP_FOREIGN)
        return ownership_name_taken(&exchange->context, exchange->request.route->object, name);
    return exchange_answer(exchange, reply);
}
