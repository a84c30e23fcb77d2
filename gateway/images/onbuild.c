#include "gateway/images/onbuild.h"

#include "gateway/archives/spool.h"
#include "gateway/images/store.h"

#include <string.h>

enum {
    REMEMBERED_SIZE_MAX = 2048
};

static int read_export(void *data, Bytes *piece) {
    return http_read_body(&((Call *)data)->reader, piece, WAIT_FOREVER);
}

static const char *export_configuration(Exchange *exchange, const char *id) {
    Arena *arena = exchange->arena;
    const char *path = arena_format(arena, "/libpod/images/%s/get?format=docker-archive", id);
    EngineRequest request = {
        .method = "GET", .target = engine_target(exchange->engine, arena, path), .patient = true};
    SCOPED(call_close) Call call = {0};
    Reply reply;
    int error = call_open(&call, exchange->engine, arena, &request);
    if (!error)
        error = call_read_head(&call, arena, &reply);
    if (error) {
        exchange_engine_failed(exchange, error);
        return NULL;
    }
    if (reply.status != 200)
        return NULL;
    return spool_extract(exchange, read_export, &call, arena_format(arena, "%s.json", id));
}

/* Go matches keys in any case and merges repeated objects, so every list that it might take counts.
 */
static void collect(Arena *arena, const Json *configuration, Json *triggers) {
    JSON_EACH(section, configuration) {
        if (!text_equals_folded(section->key, "config"))
            continue;
        JSON_EACH(member, section) {
            if (!text_equals_folded(member->key, "OnBuild"))
                continue;
            /* One with a NUL in it goes on as a line that is refused. */
            JSON_EACH(trigger, member)
                json_push(triggers, json_new_string(
                                        arena, trigger->length ? "?" : json_text_or(trigger, "")));
        }
    }
}

const Json *onbuild_of(Exchange *exchange, const char *id) {
    Store store = store_of(exchange);
    const Json *known = store_recall(&store, LEDGER_ONBUILD, id);
    if (known) /* a copy, strings included: the ledger moves */
        return json_parse_reply(store.arena, bytes_of(json_encode(store.arena, known)));
    const char *text = export_configuration(exchange, id);
    const Json *configuration = text ? json_parse_reply(store.arena, bytes_of(text)) : NULL;
    if (!json_is(configuration, JSON_OBJECT)) {
        judge_fail(store.judge, 502, "cannot read the ONBUILD instructions of the image %.12s", id);
        return NULL;
    }
    Json *triggers = json_new(store.arena, JSON_ARRAY);
    collect(store.arena, configuration, triggers);
    const char *encoded = json_encode(store.arena, triggers), *problem = NULL;
    if (strlen(encoded) < REMEMBERED_SIZE_MAX &&
        json_parse(store.arena, bytes_of(encoded), &problem)) {
        store_note(&store, LEDGER_ONBUILD, id, triggers);
        store_save(&store);
    }
    return triggers;
}
