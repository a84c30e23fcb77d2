/* The audit trail: one JSON line for each refusal, rewrite and change of state. */
#pragma once

#include "common/base/arena.h"
#include "policy/rule.h"

#include <stdint.h>

#define AUDIT_FILE "audit.jsonl"

enum {
    AUDIT_VERSION = 1,
    AUDIT_FILE_MAX = 4 * 1024 * 1024,
    AUDIT_GENERATIONS = 4, /* the file itself, and .1 to .3 */
    AUDIT_FIELD_MAX = 2048 /* longer text is cut */
};

typedef struct Audit Audit;

typedef enum {
    AUDIT_DENIED,
    AUDIT_REWRITE,
    AUDIT_FORWARD, /* a change is about to be sent; one of the next two, or a refusal, follows */
    AUDIT_CHANGE,
    AUDIT_FAILED,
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

/* Keeps the trail in @directory. NULL only if memory ran out. */
Audit *audit_open(const char *directory);
void audit_close(Audit *audit);
/* One write, and never a failure: what cannot be written is counted, and the count is logged
 * and entered in the trail once that works again. @audit may be NULL. */
void audit_record(Audit *audit, const AuditEntry *entry);
/* How many entries could not be written since audit_open. */
uint64_t audit_lost(const Audit *audit);
/* Starts a new file if the user has deleted the one in use. */
void audit_refresh(Audit *audit);
/* The file of that age in @directory; 0 is the newest. */
const char *audit_path(Arena *arena, const char *directory, int generation);
