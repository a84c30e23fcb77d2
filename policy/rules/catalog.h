/* The catalog: what each refusal and each socket error means, and what to do about it.
 * `explain`, the hook's hints, `doctor` and docs/setup/sandbox-troubleshooting.md come from it. */
#pragma once

#include "policy/base/text.h"
#include "policy/rules/rule.h"

#define CATALOG_PAGE "docs/setup/sandbox-troubleshooting.md"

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
/* The entry of that name, in any case; a NULL name if there is none. */
CatalogEntry catalog_find(const char *name);
/* The entry for a failed command's @output: the rule's if it holds a refusal, else the first
 * trouble that it shows; a NULL name if none. */
CatalogEntry catalog_recognise(Arena *arena, const char *output);

/* The page and the entry's anchor. */
const char *catalog_link(Arena *arena, const CatalogEntry *entry);
/* Markdown, wrapped, ending in a newline. */
void catalog_write_entry(Text *out, const CatalogEntry *entry);
void catalog_write_page(Text *out);
