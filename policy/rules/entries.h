/* The entries of the catalog: reasons.c has those of the rules, and troubles.c the others. */
#pragma once

#include "policy/rule.h"

/* What goes wrong outside the rules. Errors are recognised in this order. */
typedef enum {
    TROUBLE_REFUSED,          /* the gateway's own 403 */
    TROUBLE_PORT_NOT_ALLOWED, /* the sandbox's proxy turns the bridge away */
    TROUBLE_NO_ENGINE,        /* the gateway runs, and finds no engine */
    TROUBLE_MACHINE_IDENTITY,
    TROUBLE_COMPOSE_MISSING,
    TROUBLE_SOCKET_FORBIDDEN,
    TROUBLE_SOCKET_MISSING,
    TROUBLE_CANNOT_CONNECT,
    /* These show no error of their own: `doctor` finds them. */
    TROUBLE_RELATIVE_URL,
    TROUBLE_ENGINE_EXPOSED, /* settings that give the sandbox the real engine, or its credentials */
    TROUBLE_COUNT
} Trouble;

enum {
    CATALOG_SIGNS_MAX = 8
};

/* Texts are single paragraphs of Markdown that also read well in a terminal. */
typedef struct {
    const char *name;    /* its heading and anchor on the page, and what `explain` takes */
    const char *symptom; /* troubles only */
    const char *cause;   /* why it happens, or why it is refused */
    const char *fix;     /* what to do instead */
    /* Troubles only. A line of output shows it if it holds a sign's `*`-separated pieces, in
     * order and in any case. */
    const char *signs[CATALOG_SIGNS_MAX];
} CatalogEntry;

/* Both have a NULL name where @rule or @trouble has no entry (RULE_NONE). */
CatalogEntry catalog_rule(Rule rule);
CatalogEntry catalog_trouble(Trouble trouble);
