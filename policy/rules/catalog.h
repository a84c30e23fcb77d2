/* policy/rules: the catalog of what each refusal and each socket error means, and what to do about
 * it. It uses the rule names in policy/. Its entries are constants.
 *
 * `explain`, the hook's hints, `doctor` and docs/setup/sandbox-troubleshooting.md come from it. */
#pragma once

#include "common/base/text.h"
#include "policy/rules/entries.h"

#define CATALOG_PAGE "docs/setup/sandbox-troubleshooting.md"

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
