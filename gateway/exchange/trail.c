/* What an exchange leaves in the audit trail and the log. */
#include "common/system/log.h"
#include "gateway/core/audit.h"
#include "gateway/exchange/connection.h"

static AuditEntry entry_for(const Exchange *exchange, AuditEvent event) {
    const Context *context = &exchange->context;
    return (AuditEntry){
        .event = event,
        .engine = context->engine ? engine_kind_name(context->engine->traits.kind) : NULL,
        .method = exchange->request.method,
        .path = exchange->request.path,
        .status = exchange->answered ? exchange->answered : context->judge.verdict.status,
    };
}

void exchange_note_change(Exchange *exchange) {
    const Route *route = exchange->request.route;
    if (exchange->forwarded || !route || !(route->flags & ROUTE_CHANGES))
        return;
    exchange->forwarded = true;
    AuditEntry entry = entry_for(exchange, AUDIT_FORWARD);
    audit_record(exchange->context.gateway->audit, &entry);
}

static void record_warnings(const Exchange *exchange) {
    const Strings *warnings = &exchange->context.judge.verdict.warnings;
    AuditEntry entry = entry_for(exchange, AUDIT_REWRITE);
    for (size_t i = 0; i < warnings->count; i++) {
        entry.detail = warnings->items[i];
        audit_record(exchange->context.gateway->audit, &entry);
    }
}

/* A change that got no reply from the engine may still have happened, so its outcome is recorded as
 * unknown. */
static void record_change(const Exchange *exchange) {
    const Context *context = &exchange->context;
    bool failed = exchange->answered >= 400;
    AuditEntry entry = entry_for(exchange, failed ? AUDIT_FAILED : AUDIT_CHANGE);
    entry.detail = exchange->outcome;
    if (!exchange->answered) {
        entry.status = 0;
        entry.detail = arena_format(context->arena, "its outcome is not known: %s",
                                    context->judge.verdict.detail);
    }
    audit_record(context->gateway->audit, &entry);
}

void trail_record(const Exchange *exchange) {
    const Context *context = &exchange->context;
    const Verdict *verdict = &context->judge.verdict;
    const Request *request = &exchange->request;
    if (context->arena->failed) {
        log_say(LOG_ERROR, "a request failed: out of memory");
        return;
    }
    for (size_t i = 0; i < verdict->dropped.count; i++)
        log_say(LOG_DEBUG, "%s %s: dropped the unknown field %s", request->method, request->path,
                verdict->dropped.items[i]);
    if (verdict->status >= 500) {
        log_say(LOG_WARNING, "%s", verdict->detail);
    } else if (verdict->status && (!verdict->cause || verdict->rule)) {
        AuditEntry entry = entry_for(exchange, AUDIT_DENIED);
        entry.rule = verdict->rule;
        entry.detail = verdict->detail;
        audit_record(context->gateway->audit, &entry);
    }
    bool succeeded = exchange->answered && exchange->answered < 400;
    if (succeeded)
        record_warnings(exchange);
    if (exchange->forwarded
            ? exchange->answered || verdict->status >= 500
            : succeeded && !verdict->status && (request->route->flags & ROUTE_CHANGES))
        record_change(exchange);
}
