#include "gateway/handlers/objects/list_containers.h"

#include "gateway/archives/freezer.h"
#include "gateway/archives/health.h"
#include "gateway/mounts/mounts.h"
#include "gateway/network/disguise.h"
#include "gateway/ownership/ownership.h"
#include "gateway/ownership/visible.h"

#include <errno.h>
#include <string.h>

enum {
    BATCH_SIZE = 64 * 1024
};

/* A filter that names an object must not tell whether an outside one exists. */
static bool resolve_filters(Context *context, Json *filters) {
    JSON_EACH(filter, filters) {
        JSON_EACH(value, filter) {
            Object container;
            if (text_equals(filter->key, "network") &&
                ownership_is_default_network(context, value->key))
                value->key = context->judge.project->network;
            if (!text_among(filter->key, "before since"))
                continue;
            if (!ownership_resolve(context, OBJECT_CONTAINER, value->key, &container))
                return false;
            value->key = container.id;
        }
    }
    return true;
}

/* With `shared` containers in the policy the engine lists everyone's, so the gateway must apply the
 * limit itself. */
static int64_t take_limit(Exchange *exchange) {
    Pairs *query = &exchange->request.query;
    int64_t limit = 0;
    if (!text_to_integer(pairs_get(query, "last"), &limit))
        text_to_integer(pairs_get(query, "limit"), &limit);
    pairs_remove(query, "limit");
    pairs_remove(query, "last");
    if (limit > 0)
        pairs_set(exchange->context.arena, query, "all", "true");
    return limit > 0 ? limit : INT64_MAX;
}

static bool is_within_limit(Json *entry, void *left) {
    (void)entry;
    return (*(int64_t *)left)-- > 0;
}

static void keep_newest(const Context *context, Json *entries, int64_t limit) {
    for (int64_t extra = (int64_t)json_count(entries) - limit;
         context->engine->traits.lists_oldest_first && extra > 0; extra--)
        json_detach(entries, json_first(entries));
    json_filter(entries, is_within_limit, &limit);
}

static bool show_as_asked(Context *context, Bytes *list, int64_t limit) {
    Json *entries = json_parse_reply(context->arena, *list);
    if (!json_is(entries, JSON_ARRAY))
        return context_complain(context, 200, NULL);
    visible_filter_list(context, OBJECT_CONTAINER, entries);
    keep_newest(context, entries, limit);
    JSON_EACH(entry, entries)
        if (json_get(object_labels(entry), LABEL_BINDS))
            mounts_show_as_asked(context, entry);
    *list = bytes_of(json_encode(context->arena, entries));
    return true;
}

static bool present(Context *context, Bytes *list, bool sharing, int64_t limit) {
    if ((sharing || bytes_find(*list, LABEL_BINDS "\":")) && !show_as_asked(context, list, limit))
        return false;
    *list =
        network_disguise(context, network_name_modes(context, health_correct_list(context, *list)));
    return true;
}

/* Where the last entry in @pending starts, or NULL. All entries start with the same key as the
 * first. */
static char *last_entry(Arena *arena, const Text *pending, size_t searched) {
    const char *key = text_after(text_string(pending), "[{");
    if (!key || !strchr(key, ':'))
        return NULL;
    const char *boundary = arena_format(arena, "},{%.*s:", (int)strcspn(key, ":"), key);
    char *last = NULL;
    for (char *at = pending->data + searched; *boundary && (at = strstr(at, boundary));)
        last = at += strlen("},");
    return last;
}

/* Sends the entries of @list, a JSON array, after those that were sent before. */
static bool send_entries(Exchange *exchange, Bytes list, bool *any_sent) {
    SCOPED(arena_deinit) Arena arena = {0};
    Context *context = &exchange->context;
    Arena *lasting = context->arena;
    context->arena = &arena;
    bool sent = present(context, &list, false, INT64_MAX);
    context->arena = lasting;
    const char *end = sent ? strrchr(list.data, ']') : NULL;
    if (end && end > list.data + 1) {
        sent = exchange_write(exchange, bytes_of(*any_sent ? "," : "")) &&
               exchange_write(exchange, (Bytes){list.data + 1, (size_t)(end - list.data) - 1});
        *any_sent = true;
    }
    lasting->failed |= arena.failed;
    return sent && end && !arena.failed;
}

/* A long list passes in batches of whole entries, so that memory does not grow with it. */
static bool relay_in_batches(Exchange *exchange, Reply *reply) {
    Context *context = &exchange->context;
    Text pending = {.arena = context->arena};
    HttpReader *reader = &exchange->call->reader;
    bool any_sent = false;
    Bytes piece;
    int result = 0;
    while ((result = http_read_body(reader, &piece, exchange->call->timeout)) > 0) {
        size_t searched = pending.length;
        text_add_bytes(&pending, piece);
        if (pending.length > REPLY_MAX)
            return context_engine_failed(context, -EMSGSIZE);
        char *rest =
            pending.length > BATCH_SIZE ? last_entry(context->arena, &pending, searched) : NULL;
        if (!rest)
            continue;
        if (!exchange->answered &&
            !(exchange_begin(exchange, reply) && exchange_write(exchange, bytes_of("["))))
            return false;
        size_t sent = (size_t)(rest - pending.data);
        rest[-1] = ']';
        rest[0] = '\0';
        if (!send_entries(exchange, (Bytes){pending.data, sent}, &any_sent))
            return false;
        rest[0] = '{';
        memmove(pending.data + 1, rest, pending.length - sent + 1);
        pending.length -= sent - 1;
    }
    reply->body = text_bytes(&pending);
    if (result < 0)
        return context_engine_failed(context, result);
    if (!exchange->answered)
        return present(context, &reply->body, false, INT64_MAX) && exchange_answer(exchange, reply);
    return send_entries(exchange, reply->body, &any_sent) &&
           exchange_write(exchange, bytes_of("]\n"));
}

/* Both engines require every label of a container list's filter. */
static bool narrow_filters(Exchange *exchange, bool sharing) {
    Context *context = &exchange->context;
    Arena *arena = context->arena;
    const Project *project = context->judge.project;
    Pairs *query = &exchange->request.query;
    const char *narrowed = sharing ? "{}" : project->owner_filter;
    if (pairs_get(query, "filters")) {
        Json *filters = request_filters(arena, &exchange->request);
        if (!resolve_filters(context, filters))
            return false;
        narrowed = sharing ? json_encode(arena, filters) : project_filter(arena, project, filters);
    }
    pairs_set(arena, query, "filters", narrowed);
    return true;
}

bool list_containers(Exchange *exchange) {
    Context *context = &exchange->context;
    bool sharing = context->judge.policy->shared[OBJECT_CONTAINER].count > 0;
    int64_t limit = sharing ? take_limit(exchange) : INT64_MAX;
    if (!narrow_filters(exchange, sharing))
        return false;
    freezer_settle(context->gateway);
    Reply reply;
    if (sharing)
        return exchange_call(exchange, &reply) &&
               (reply.status != 200 || present(context, &reply.body, true, limit)) &&
               exchange_answer(exchange, &reply);
    if (!exchange_open(exchange, &reply))
        return false;
    return reply.status == 200 ? relay_in_batches(exchange, &reply)
                               : exchange_hand_over(exchange, &reply);
}
