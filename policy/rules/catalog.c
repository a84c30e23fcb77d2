#include "policy/rules/catalog.h"

#include "common/base/lists.h"

#include <string.h>

enum {
    PAGE_WIDTH = 100
};

CatalogEntry catalog_find(const char *name) {
    for (Rule rule = RULE_NONE + 1; rule < RULE_COUNT; rule++)
        if (text_equals_folded(rule_name(rule), name))
            return catalog_rule(rule);
    for (Trouble trouble = 0; trouble < TROUBLE_COUNT; trouble++)
        if (text_equals_folded(catalog_trouble(trouble).name, name))
            return catalog_trouble(trouble);
    return (CatalogEntry){0};
}

static bool any_line_shows(Arena *arena, const Strings *lines, const char *sign) {
    Strings pieces = strings_split(arena, sign, '*');
    for (size_t i = 0; i < lines->count; i++) {
        const char *rest = lines->items[i];
        for (size_t j = 0; rest && j < pieces.count; j++)
            rest = strcasestr(rest, pieces.items[j]);
        if (rest)
            return true;
    }
    return false;
}

CatalogEntry catalog_recognise(Arena *arena, const char *output) {
    for (Rule rule = RULE_NONE + 1; rule < RULE_COUNT; rule++)
        if (strstr(output, arena_format(arena, "container-gateway: %s: ", rule_name(rule))))
            return catalog_rule(rule);
    Strings lines = strings_split(arena, output, '\n');
    for (Trouble trouble = 0; trouble < TROUBLE_COUNT; trouble++) {
        CatalogEntry entry = catalog_trouble(trouble);
        for (size_t i = 0; i < CATALOG_SIGNS_MAX && entry.signs[i]; i++)
            if (any_line_shows(arena, &lines, entry.signs[i]))
                return entry;
    }
    return (CatalogEntry){0};
}

const char *catalog_link(Arena *arena, const CatalogEntry *entry) {
    return arena_format(arena, CATALOG_PAGE "#%s", entry->name);
}

/* The length of the first word, where a code span counts as one. */
static size_t word_length(const char *text) {
    size_t length = 0;
    for (bool code = false; text[length] && (code || text[length] != ' '); length++)
        code ^= text[length] == '`';
    return length;
}

static void write_paragraph(Text *out, const char *label, const char *text) {
    if (!text)
        return;
    text_add_format(out, "\n**%s.**", label);
    size_t column = strlen(label) + strlen("**.**");
    while (*text) {
        size_t length = word_length(text);
        bool fits = column + 1 + length <= PAGE_WIDTH;
        text_add_char(out, fits ? ' ' : '\n');
        text_add_bytes(out, (Bytes){text, length});
        column = (fits ? column + 1 : 0) + length;
        text += length + (text[length] == ' ');
    }
    text_add_char(out, '\n');
}

void catalog_write_entry(Text *out, const CatalogEntry *entry) {
    text_add_format(out, "### %s\n", entry->name);
    write_paragraph(out, "Symptom", entry->symptom);
    write_paragraph(out, entry->symptom ? "Root cause" : "Why", entry->cause);
    write_paragraph(out, entry->symptom ? "Fix" : "Instead", entry->fix);
}

static void write_overview(Text *out) {
    text_add(out, "# Sandbox troubleshooting\n\n"
                  "<!-- Printed by `container-gateway explain --markdown`: edit policy/rules/. "
                  "-->\n\n"
                  "## Docker / Podman command fails with a socket error\n");
    write_paragraph(out, "Symptom",
                    "Inside the agent's sandbox, `docker` or `podman` cannot reach its socket, or "
                    "the engine seems to answer `container-gateway: RULE: DETAIL`.");
    write_paragraph(out, "Root cause",
                    "Whoever can use an engine's socket can mount any host directory, so the "
                    "sandbox keeps it closed. Clients go through container-gateway instead. A "
                    "socket error means that the command did not reach the gateway. A message "
                    "that starts `container-gateway:` means that it did, and was refused.");
    write_paragraph(out, "Fix",
                    "For a socket error, run `container-gateway doctor`, which names the missing "
                    "piece, or find the error below. For a refusal, do what DETAIL says; "
                    "`container-gateway explain RULE` prints the rule's entry from this page.");
    write_paragraph(out, "Notes",
                    "Do not allow the engine's own socket or run the client outside the sandbox: "
                    "either gives the agent all of the user's files. Only the user can widen the "
                    "policy, in `~/.config/container-gateway/policy.yaml`; running "
                    "`container-gateway serve` again reloads it. Another project's container, "
                    "volume or network is reported as missing, not refused. "
                    "`container-gateway log --denied` lists past refusals.");
}

void catalog_write_page(Text *out) {
    write_overview(out);
    for (Trouble trouble = 0; trouble < TROUBLE_COUNT; trouble++) {
        CatalogEntry entry = catalog_trouble(trouble);
        text_add_char(out, '\n');
        catalog_write_entry(out, &entry);
    }
    text_add(out, "\n## Rules\n");
    for (Rule rule = RULE_NONE + 1; rule < RULE_COUNT; rule++) {
        CatalogEntry entry = catalog_rule(rule);
        text_add_char(out, '\n');
        catalog_write_entry(out, &entry);
    }
}
