#include "gateway/images/onbuild.h"

#include "backends/engine/backend.h"
#include "gateway/archives/spool.h"
#include "gateway/images/store.h"

#include <string.h>

enum {
    REMEMBERED_SIZE_MAX = 2048
};

static const char *export_configuration(Context *context, const char *id) {
    Arena *arena = context->arena;
    const char *path = context->engine->backend->export_path(arena, id);
    EngineRequest request = {
        .method = "GET", .target = engine_target(context->engine, arena, path), .patient = true};
    SCOPED(call_close) Call call = {0};
    Reply reply;
    int error = call_open(&call, context->engine, arena, &request);
    if (!error)
        error = call_read_head(&call, arena, &reply);
    if (error) {
        context_engine_failed(context, error);
        return NULL;
    }
    if (reply.status != 200)
        return NULL;
    return spool_extract(context, &call, arena_format(arena, "%s.json", id));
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
            /* An instruction with a NUL in it is replaced by a line that the policy refuses. */
            JSON_EACH(trigger, member)
                json_push(triggers, json_new_string(
                                        arena, trigger->length ? "?" : json_text_or(trigger, "")));
        }
    }
}

const Json *onbuild_of(Context *context, const char *id) {
    const Json *known = store_recall(context, LEDGER_ONBUILD, id);
    if (known) /* a copy, strings included: the ledger moves */
        return json_parse_reply(context->arena, bytes_of(json_encode(context->arena, known)));
    const char *text = export_configuration(context, id);
    const Json *configuration = text ? json_parse_reply(context->arena, bytes_of(text)) : NULL;
    if (!json_is(configuration, JSON_OBJECT)) {
        judge_fail(&context->judge, 502, "cannot read the ONBUILD instructions of the image %.12s",
                   id);
        return NULL;
    }
    Json *triggers = json_new(context->arena, JSON_ARRAY);
    collect(context->arena, configuration, triggers);
    const char *encoded = json_encode(context->arena, triggers), *problem = NULL;
    if (strlen(encoded) < REMEMBERED_SIZE_MAX &&
        json_parse(context->arena, bytes_of(encoded), &problem)) {
        store_note(context, LEDGER_ONBUILD, id, triggers);
        store_save(context);
    }
    return triggers;
}
