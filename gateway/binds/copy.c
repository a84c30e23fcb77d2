#include "gateway/binds/copy.h"

#include "gateway/binds/foreign.h"
#include "gateway/binds/nested.h"
#include "gateway/binds/targets.h"
#include "policy/base/path.h"

enum {
    /* More than a socket holds: once the engine has taken this much, its mounts are fixed. */
    PADDING_SIZE = 1024 * 1024,
    MAGIC_MAX = 6
};

typedef struct {
    Exchange *exchange;
    Json *inspect;
    Tracked *tracked; /* NULL for a container without project binds */
    Hold *hold;       /* armed, where the engine mounts afresh for a copy */
} Copy;

static void copy_end(Copy *copy) {
    hold_free(&copy->hold);
    tracked_leave(&copy->tracked);
}

/* The engine would not reach the bind anyway: see pins_root_link. This says why. */
static bool judge_unmounted(const Copy *copy, const Plan *plan, const char *asked) {
    Arena *arena = copy->exchange->arena;
    if (json_is_true(JSON_AT(copy->inspect, "State", "Running")) &&
        !json_is_true(JSON_AT(copy->inspect, "State", "Paused")))
        return true;
    const char *directory = json_text_or(JSON_AT(copy->inspect, "Config", "WorkingDir"), "");
    const char *path = path_clean(arena, path_join(arena, *directory ? directory : "/", asked));
    const Mount *above = plan_above(plan, &(Mount){.target = path_join(arena, path, "-")});
    return !above || above->role != ROLE_BIND ||
           judge_refuse(&copy->exchange->judge, RULE_BIND_MOUNT,
                        "Podman ignores guards when it copies in a bind of a container that is not "
                        "running; start the container, or use %s on the host",
                        path_join(arena, above->source, path_under(path, above->target)));
}

static bool hold_for_copy(Copy *copy) {
    Exchange *exchange = copy->exchange;
    Judge *judge = &exchange->judge;
    /* A running container can already write what has become protected since it started. */
    Role least = container_runs(copy->inspect) && !copy->tracked->lost ? ROLE_MASK : ROLE_GUARD;
    if (!tracked_claim(copy->tracked, judge, &copy->hold->plan) ||
        !hold_review(copy->hold, exchange, copy->inspect, least))
        return false;
    const Mount *cover = plan_tmpfs_cover(&copy->hold->plan);
    if (cover)
        return judge_refuse(judge, RULE_PROTECTED_PATH,
                            "Docker copies without the tmpfs at %s, which covers a protected or "
                            "hidden path; use a volume there, or pipe the files through exec",
                            cover->target);
    return targets_check(exchange, copy->tracked, copy->hold, copy->inspect) &&
           hold_watch(copy->hold, judge) && hold_arm(copy->hold, judge);
}

static bool copy_begin(Copy *copy, const char *id, const char *path) {
    Exchange *exchange = copy->exchange;
    Binds *binds = exchange->gateway->binds;
    if (!exchange_fetch(exchange, arena_format(exchange->arena, "/containers/%s/json", id),
                        &copy->inspect))
        return false;
    const char *label = foreign_own_label(exchange, copy->inspect);
    if (!label)
        return foreign_judge_copy(exchange, copy->inspect);
    if (!(copy->hold = hold_new(binds, &exchange->judge, label)) ||
        !nested_serve(binds, &exchange->judge, &copy->hold->plan))
        return false;
    if (!copy->hold->plan.hold) {
        hold_free(&copy->hold);
        return true;
    }
    binds_await_reconciled(binds);
    if (!(copy->tracked = tracked_enter(binds, exchange->engine, id)))
        return judge_fail(&exchange->judge, 503, "out of memory");
    copy->tracked->handled = true;
    if (!pins_mounts_ahead(exchange->judge.engine))
        return hold_for_copy(copy);
    /* The lock stays, so that no start arms the hold under the copy. */
    bool allowed = judge_unmounted(copy, &copy->hold->plan, path);
    hold_free(&copy->hold);
    return allowed;
}

/* Once the engine has its mounts. */
static bool confirm(Copy *copy) {
    Exchange *exchange = copy->exchange;
    if (!copy->hold)
        return true;
    return hold_confirm(copy->hold, &exchange->judge) &&
           targets_confirm(exchange, copy->hold, copy->inspect);
}

/* No byte of the archive goes before the mounts are known to be right. False also if the engine
 * has stopped reading, and then without a verdict. */
static bool send_first(Copy *copy, Call *call, Bytes first) {
    Bytes padding = copy->hold ? pins_padding(copy->exchange->arena, first) : (Bytes){0};
    if (copy->exchange->arena->failed)
        return judge_fail(&copy->exchange->judge, 503, "out of memory");
    bool reading = true;
    for (size_t sent = 0; reading && padding.length && sent < PADDING_SIZE; sent += padding.length)
        reading = call_write(call, padding) == 0;
    return confirm(copy) && reading && (!first.length || call_write(call, first) == 0);
}

/* Also when the client has gone: the placeholders and the lock must outlast the engine's work. */
static bool await_engine(Copy *copy, Call *call, Reply *reply) {
    Exchange *exchange = copy->exchange;
    call->upload_cut |= exchange->judge.verdict.status != 0;
    int error = call_read_head(call, exchange->arena, reply);
    if (!error)
        error = call_read_rest(call, exchange->arena, reply);
    return !exchange->judge.verdict.status && (!error || exchange_engine_failed(exchange, error));
}

/* Removing a placeholder on the host would drop its guard from the engine's view as well. */
static bool guards_stand(const Copy *copy) {
    const Mount *lost = copy->hold ? tracked_find_touched(copy->hold) : NULL;
    return !lost ||
           judge_refuse(&copy->exchange->judge, RULE_BIND_CHANGED,
                        "%s was replaced or removed during the copy; try again", lost->path);
}

static bool copy_in(Copy *copy) {
    Exchange *exchange = copy->exchange;
    Text first = {.arena = exchange->arena};
    Bytes piece;
    int more = exchange->upload ? 1 : 0;
    while (more > 0 && first.length < MAGIC_MAX && !exchange->arena->failed &&
           (more = exchange_read_upload(exchange, &piece)) > 0)
        text_add_bytes(&first, piece);
    if (more < 0 || !exchange_send_head(exchange, HTTP_CHUNKED))
        return false;
    copy->tracked->pristine = false;
    copy->tracked->copied_into = true;
    bool going = send_first(copy, exchange->call, text_bytes(&first));
    while (going && more > 0 && (more = exchange_read_upload(exchange, &piece)) > 0)
        going = guards_stand(copy) && call_write(exchange->call, piece) == 0;
    Reply reply;
    bool answered = await_engine(copy, exchange->call, &reply);
    copy_end(copy);
    return answered && exchange_answer(exchange, &reply);
}

bool binds_archive(Exchange *exchange) {
    const Request *request = &exchange->request;
    SCOPED(copy_end) Copy copy = {.exchange = exchange};
    const char *path = pairs_get(&request->query, "path");
    if (!copy_begin(&copy, request->name, path ? path : ""))
        return false;
    if (!copy.tracked)
        return exchange_relay(exchange);
    if (text_equals(request->method, "PUT"))
        return copy_in(&copy);
    /* The reply's head comes after the mounts. */
    Reply reply;
    return exchange_open(exchange, &reply) && confirm(&copy) &&
           exchange_hand_over(exchange, &reply);
}

Bytes copy_link_archive(Arena *arena, const Mount *socket) {
    return pins_link_archive(arena, socket->target + 1,
                             path_join(arena, NESTED_TARGET, socket->path));
}

bool copy_plant_link(Exchange *exchange, const char *id, const Mount *socket) {
    Arena *arena = exchange->arena;
    SCOPED(copy_end) Copy copy = {.exchange = exchange};
    if (!copy_begin(&copy, id, "/"))
        return false;
    const char *path =
        arena_format(arena, "/containers/%s/archive?path=/&noOverwriteDirNonDir=true", id);
    EngineRequest request = {.method = "PUT",
                             .target = engine_target(exchange->engine, arena, path),
                             .upload = HTTP_CHUNKED};
    SCOPED(call_close) Call call = {0};
    int error = call_open(&call, exchange->engine, arena, &request);
    if (error)
        return exchange_engine_failed(exchange, error);
    send_first(&copy, &call, copy_link_archive(arena, socket));
    Reply reply;
    return await_engine(&copy, &call, &reply) &&
           (reply.status == 200 ||
            exchange_complain(exchange, reply.status, json_parse_reply(arena, reply.body)));
}
