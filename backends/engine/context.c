#include "backends/engine/context.h"

#include "backends/engine/call.h"

#include <errno.h>

bool context_engine_failed(Context *context, int error) {
    if (error == -ENOMEM)
        return judge_out_of_memory(&context->judge);
    return judge_fail(&context->judge, 502, "the request to %s at %s failed: %s",
                      engine_kind_name(context->engine->traits.kind), context->engine->path,
                      engine_complaint(context->arena, error, NULL));
}

int context_ask(Context *context, const char *method, const char *path, const Json *body,
                Json **answer) {
    int status = engine_ask(context->engine, context->arena, method, path, body, answer);
    return status > 0 ? status : context_engine_failed(context, status);
}

bool context_fetch(Context *context, const char *path, Json **answer) {
    int status = context_ask(context, "GET", path, NULL, answer);
    return status == 200 || context_complain(context, status, *answer);
}

bool context_fetch_list(Context *context, const char *path, Json **entries) {
    return context_fetch(context, path, entries) &&
           (json_is(*entries, JSON_ARRAY) || json_is(*entries, JSON_NULL) ||
            context_complain(context, 200, NULL));
}

bool context_complain(Context *context, int status, const Json *answer) {
    return judge_fail(&context->judge, status >= 400 && status != 403 ? status : 502, "%s: %s",
                      engine_kind_name(context->engine->traits.kind),
                      status >= 400 ? engine_complaint(context->arena, status, answer)
                                    : "its answer is not the JSON that was expected");
}
