/* The audit trail: one JSON line for each refusal, rewrite and change of state. */
#pragma once

#include "policy/rules/rule.h"

typedef struct Audit Audit;

typedef enum {
    AUDIT_DENIED,
    AUDIT_REWRITE,
    AUDIT_CHANGE,
    AUDIT_GATEWAY
} AuditEvent;

/* Any string may be NULL. None may hold a secret or an environment value. */
typedef struct {
    AuditEvent event;
    Rule rule;
    const char *engine, *method, *path; /* the path without its query */
    int status;
    const char *detail;
} AuditEntry;

void audit_record(Audit *audit, const AuditEntry *entry);
