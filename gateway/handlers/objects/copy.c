#include "gateway/handlers/objects/copy.h"

#include "common/base/path.h"
#include "gateway/archives/admission.h"
#include "gateway/archives/freeze.h"
#include "gateway/archives/upload.h"
#include "gateway/handlers/objects/handlers.h"
#include "gateway/handlers/steps/upload.h"
#include "gateway/mounts/foreign.h"
#include "gateway/mounts/mounts.h"
#include "gateway/mounts/nested.h"
#include "gateway/mounts/targets.h"
#include "policy/flaws.h"

enum {
    /* More than a socket holds: once the engine has taken this much, its mounts are fixed. */
    PADDING_SIZE = 1024 * 1024
};

typedef struct {
    Exchange *exchange;
    Context *context; /* the exchange's */
    const char *id;
    Json *inspect;
    Freeze freeze;
    Tracked *tracked; /* NULL for a container without project binds */
    Hold *hold;       /* armed by copy_begin, where the engine mounts afresh for a copy */
} Copy;

static void copy_end(Copy *copy) {
    hold_free(&copy->hold);
    tracked_leave(&copy->tracked);
    freeze_end(&copy->freeze);
}

/* Podman cannot reach a bind of a container that does not run: see pins_root_link. This only gives
 * the client the reason. */
static bool judge_unmounted(const Copy *copy, const Plan *plan, const char *asked) {
    Arena *arena = copy->context->arena;
    if (json_is_true(JSON_AT(copy->inspect, "State", "Running")) &&
        !json_is_true(JSON_AT(copy->inspect, "State", "Paused")))
        return true;
    const char *directory = json_text_or(JSON_AT(copy->inspect, "Config", "WorkingDir"), "");
    const char *path = path_clean(arena, path_join(arena, *directory ? directory : "/", asked));
    const Mount *above = plan_above(plan, &(Mount){.target = path_join(arena, path, "-")});
    return !above || above->role != ROLE_BIND ||
           judge_refuse(&copy->context->judge, RULE_BIND_MOUNT,
                        "Podman ignores guards when it copies in a bind of a container that is not "
                        "running; start the container, or use %s on the host",
                        path_join(arena, above->source, path_under(path, above->target)));
}

static bool hold_for_copy(Copy *copy) {
    Judge *judge = &copy->context->judge;
    /* A running container can already write what has become protected since it started. */
    Role least = container_runs(copy->inspect) && !copy->tracked->lost ? ROLE_MASK : ROLE_GUARD;
    if (!tracked_claim(copy->tracked, judge, &copy->hold->plan) ||
        !hold_review(copy->hold, copy->context, copy->inspect, least))
        return false;
    const Mount *cover = plan_tmpfs_cover(&copy->hold->plan);
    if (cover)
        return judge_refuse(judge, RULE_PROTECTED_PATH,
                            "Docker copies without the tmpfs at %s, which covers a protected or "
                            "hidden path; use a volume there, or pipe the files through exec",
                            cover->target);
    return targets_check(copy->context, copy->tracked, copy->hold, copy->inspect) &&
           hold_watch(copy->hold, judge) && hold_arm(copy->hold, judge);
}

/* The checks that need no lock. Sets copy->hold if the container has project binds. */
static bool copy_judge(Copy *copy) {
    Context *context = copy->context;
    Mounts *mounts = context->gateway->mounts;
    if (!container_inspect(context, copy->id, &copy->inspect))
        return false;
    const char *label = foreign_own_label(context, copy->inspect);
    if (!label)
        return foreign_judge_copy(context, copy->inspect);
    if (!(copy->hold = hold_new(context, label)) ||
        !nested_serve(mounts, &context->judge, &copy->hold->plan))
        return false;
    if (!copy->hold->plan.hold)
        hold_free(&copy->hold);
    return !copy->hold || !plan_find(&copy->hold->plan, ROLE_BIND) ||
           flaw_admit(&context->judge, FLAW_HOST_MOUNT_RACE,
                      "use the bind's folder, or pipe the files through exec");
}

static bool lock_container(Copy *copy, const char *path) {
    Context *context = copy->context;
    Mounts *mounts = context->gateway->mounts;
    mounts_await_reconciled(context->gateway);
    if (!(copy->tracked = tracked_enter(mounts, context->engine, copy->id)))
        return judge_out_of_memory(&context->judge);
    copy->tracked->handled = true;
    /* The container may have started or stopped while the archive arrived. If freeze_begin ran, it
     * has already inspected the container again. */
    if (!copy->freeze.target && !container_inspect(context, copy->id, &copy->inspect))
        return false;
    if (context->engine->traits.mounts_for_copy)
        return hold_for_copy(copy);
    /* The container stays locked, so that no start can arm a hold during the copy. */
    bool allowed = judge_unmounted(copy, &copy->hold->plan, path);
    hold_free(&copy->hold);
    return allowed;
}

/* Once this has succeeded, the engine may mount. */
static bool copy_begin(Copy *copy, const char *path, bool receiving) {
    return freeze_begin(&copy->freeze, copy->context, &copy->inspect, receiving) &&
           (!copy->hold || lock_container(copy, path)) &&
           freeze_pause(&copy->freeze, copy->inspect);
}

/* Checks the mounts, once the engine has made them. */
static bool confirm(Copy *copy) {
    return !copy->hold || (hold_confirm(copy->hold, &copy->context->judge) &&
                           targets_confirm(copy->context, copy->hold, copy->inspect));
}

/* No byte of the archive goes before the mounts are known to be right. False also if the engine
 * has stopped reading, and then without a verdict. */
static bool await_mounts(Copy *copy, Call *call) {
    Bytes padding =
        copy->hold || copy->freeze.group_lock ? pins_padding(copy->context->arena) : (Bytes){0};
    if (copy->context->arena->failed)
        return judge_out_of_memory(&copy->context->judge);
    bool reading = true;
    for (size_t sent = 0; reading && padding.length && sent < PADDING_SIZE; sent += padding.length)
        reading = call_write(call, padding) == 0;
    return confirm(copy) && reading;
}

/* Removing a placeholder on the host would drop its guard from the engine's view as well. */
static bool guards_stand(const Copy *copy) {
    const Mount *lost = copy->hold ? tracked_find_touched(copy->hold) : NULL;
    return !lost ||
           judge_refuse(&copy->context->judge, RULE_BIND_CHANGED,
                        "%s was replaced or removed during the copy; try again", lost->path);
}

static bool judge_owner_lookup(const Copy *copy) {
    Exchange *exchange = copy->exchange;
    return !text_equals(pairs_get(&exchange->request.query, "copyUIDGID"), "true") ||
           json_is_empty(JSON_AT(copy->inspect, "Config", "User")) ||
           flaw_admit(&copy->context->judge, FLAW_OWNER_LOOKUP,
                      "copy without -a, and chown by exec");
}

/* The engine's reply is awaited also when the client has gone: the placeholders, the lock and the
 * pause must outlast its work. */
static bool send_archive(Copy *copy, Upload *upload, const char *path, Reply *reply) {
    Exchange *exchange = copy->exchange;
    if (!copy_begin(copy, path, true) || !exchange_send_head(exchange, HTTP_CHUNKED))
        return false;
    if (copy->tracked) {
        copy->tracked->pristine = false;
        copy->tracked->copied_into = true;
    }
    bool going = await_mounts(copy, exchange->call);
    if (going)
        freeze_mounted(&copy->freeze);
    while (going)
        going = guards_stand(copy) && upload_send(upload, exchange->call);
    return upload_await_reply(copy->context, exchange->call, reply);
}

static bool copy_in(Copy *copy, const char *path) {
    Exchange *exchange = copy->exchange;
    bool reaches_host = copy->hold || exchange->object.shared;
    /* A slow client must not keep a container locked or paused. */
    bool whole = reaches_host || freeze_will_pause(copy->context, copy->inspect);
    SCOPED(upload_close) Upload upload = {0};
    Reply reply;
    bool answered = judge_owner_lookup(copy) &&
                    upload_open(&upload, copy->context, upload_source(exchange),
                                reaches_host ? TAR_MODE_HOST_FILES : TAR_MODE_FILES, whole) &&
                    send_archive(copy, &upload, path, &reply);
    /* End the copy first, since closing the upload may wait for the client. */
    copy_end(copy);
    return answered && exchange_answer(exchange, &reply);
}

/* A slow client must not keep the user's container paused. */
static bool answer_from_spool(Copy *copy, const Reply *reply) {
    Exchange *exchange = copy->exchange;
    SCOPED(spool_close) Spool spool = {0};
    freeze_mounted(&copy->freeze);
    bool whole = spool_take(&spool, copy->context, exchange->call);
    call_close(exchange->call);
    copy_end(copy);
    bool going = whole && exchange_begin(exchange, reply);
    for (FilePiece piece; going && spool_next(&spool, &piece);)
        going = exchange_write_file(exchange, &piece);
    return going;
}

static bool copy_out(Copy *copy, const char *path) {
    Exchange *exchange = copy->exchange;
    Context *context = copy->context;
    Reply reply;
    if (!copy_begin(copy, path, false) || !exchange_send_head(exchange, 0))
        return false;
    /* The head comes after the mounts. It is awaited also when the client has gone. */
    int error = call_read_head(exchange->call, context->arena, &reply);
    if (error)
        return context_engine_failed(context, error);
    bool sending = reply.status == 200 && text_equals(exchange->request.method, "GET");
    bool answered = confirm(copy);
    if (answered && sending && exchange->object.shared && freeze_will_pause(context, copy->inspect))
        return answer_from_spool(copy, &reply);
    answered = answered && exchange_hand_over(exchange, &reply);
    if (sending)
        freeze_end_later(&copy->freeze);
    return answered;
}

bool handle_copy(Exchange *exchange) {
    const Request *request = &exchange->request;
    SCOPED(copy_end) Copy copy = {exchange, &exchange->context, .id = request->name};
    const char *path = pairs_get(&request->query, "path");
    return copy_judge(&copy) &&
           (text_equals(request->method, "PUT") ? copy_in : copy_out)(&copy, path ? path : "");
}

bool copy_socket_link(Exchange *exchange, const char *id, const Mount *socket) {
    Context *context = &exchange->context;
    Arena *arena = context->arena;
    SCOPED(copy_end) Copy copy = {exchange, context, .id = id, .freeze.fresh = true};
    /* A copy waits for admitted requests, and must not wait for its own. */
    admission_end(exchange->admission);
    if (!copy_judge(&copy) || !copy_begin(&copy, "/", true))
        return false;
    const char *path =
        arena_format(arena, "/containers/%s/archive?path=/&noOverwriteDirNonDir=true", id);
    EngineRequest request = {.method = "PUT",
                             .target = engine_target(context->engine, arena, path),
                             .upload = HTTP_CHUNKED};
    SCOPED(call_close) Call call = {0};
    int error = call_open(&call, context->engine, arena, &request);
    if (error)
        return context_engine_failed(context, error);
    if (await_mounts(&copy, &call))
        (void)call_write(&call, nested_link_archive(arena, socket));
    Reply reply;
    return upload_await_reply(context, &call, &reply) &&
           (reply.status == 200 ||
            context_complain(context, reply.status, json_parse_reply(arena, reply.body)));
}
