#include "gateway/archives/health.h"

#include "backends/engine/call.h"
#include "common/base/moment.h"
#include "gateway/archives/freezer.h"

#include <string.h>

#define LISTED_UNHEALTHY "(unhealthy)"

enum {
    DEFAULT_RETRIES = 3
};

static double moment_of(const Json *value) {
    double moment = 0;
    return moment_parse(json_text_or(value, ""), 0, &moment) ? moment : 0;
}

/* NULL unless the container is called unhealthy without enough failed checks. */
static const char *status_from_checks(const Json *inspect) {
    const Json *state = json_get(inspect, "State"), *health = json_get(state, "Health");
    int64_t retries = json_integer_or(JSON_AT(inspect, "Config", "Healthcheck", "Retries"), 0);
    if (!text_equals(json_text(json_get(state, "Status")), "running") ||
        !text_equals(json_text(json_get(health, "Status")), "unhealthy") ||
        json_integer_or(json_get(health, "FailingStreak"), 0) >=
            (retries > 0 ? retries : DEFAULT_RETRIES))
        return NULL;
    /* The log outlasts a restart. */
    JSON_EACH(check, json_get(health, "Log"))
        if (json_integer_or(json_get(check, "ExitCode"), 1) == 0 &&
            moment_of(json_get(check, "Start")) >= moment_of(json_get(state, "StartedAt")))
            return "healthy";
    return "starting";
}

static Json *parse_if_affected(const Context *context, Bytes reply, const char *sign) {
    return freezer_clock(context->gateway) && context->engine->traits.mounts_for_copy &&
                   bytes_find(reply, sign)
               ? json_parse_reply(context->arena, reply)
               : NULL;
}

Bytes health_correct_inspect(const Context *context, Bytes reply) {
    Json *inspect = parse_if_affected(context, reply, "\"Status\":\"unhealthy\"");
    const char *status = status_from_checks(inspect);
    if (!status)
        return reply;
    json_set_string(context->arena, JSON_AT(inspect, "State", "Health"), "Status", status);
    return bytes_of(json_encode(context->arena, inspect));
}

static void correct_entry(const Context *context, Json *entry) {
    Arena *arena = context->arena;
    const char *shown = json_text(json_get(entry, "Status"));
    if (!text_ends(shown, LISTED_UNHEALTHY))
        return;
    Json *inspect = NULL;
    (void)engine_ask(
        context->engine, arena, "GET",
        arena_format(arena, "/containers/%s/json", json_text_or(json_get(entry, "Id"), "-")), NULL,
        &inspect);
    const char *status = status_from_checks(inspect);
    if (!status)
        return;
    json_set_string(arena, entry, "Status",
                    arena_format(arena, "%.*s(%s%s)",
                                 (int)(strlen(shown) - strlen(LISTED_UNHEALTHY)), shown,
                                 text_equals(status, "starting") ? "health: " : "", status));
    json_set_string(arena, json_get(entry, "Health"), "Status", status);
}

Bytes health_correct_list(const Context *context, Bytes reply) {
    Json *entries = parse_if_affected(context, reply, LISTED_UNHEALTHY "\"");
    JSON_EACH(entry, entries)
        correct_entry(context, entry);
    return entries ? bytes_of(json_encode(context->arena, entries)) : reply;
}
