/* What an exchange leaves in the audit trail and the log. */
#include "backends/io/log.h"
#include "gateway/relay/connection.h"
#include "gateway/state/audit.h"

void trail_record(const Exchange *exchange) {
    const Verdict *verdict = &exchange->judge.verdict;
    const Request *request = &exchange->request;
    Audit *audit = exchange->gateway->audit;
    AuditEntry entry = {
        .engine = exchange->engine ? engine_kind_name(exchange->engine->traits.kind) : NULL,
        .method = request->method,
        .path = request->path,
        .status = exchange->answered ? exchange->answered : verdict->status,
    };
    if (exchange->arena->failed) {
        log_say(LOG_ERROR, "a request failed: out of memory");
        return;
    }
    for (size_t i = 0; i < verdict->dropped.count; i++)
        log_say(LOG_DEBUG, "%s %s: dropped the unknown field %s", request->method, request->path,
                verdict->dropped.items[i]);
    if (verdict->status >= 500) {
        log_say(LOG_WARNING, "%s", verdict->detail);
    } else if (verdict->status && (!verdict->cause || verdict->rule)) {
        entry.event = AUDIT_DENIED;
        entry.rule = verdict->rule;
        entry.detail = verdict->detail;
        audit_record(audit, &entry);
    }
    if (!exchange->answered || exchange->answered >= 400)
        return;
    entry.event = AUDIT_REWRITE;
    entry.rule = RULE_NONE;
    for (size_t i = 0; i < verdict->warnings.count; i++) {
        entry.detail = verdict->warnings.items[i];
        audit_record(audit, &entry);
    }
    if (request->route->flags & ROUTE_CHANGES) {
        entry.event = AUDIT_CHANGE;
        entry.detail = exchange->outcome;
        audit_record(audit, &entry);
    }
}
