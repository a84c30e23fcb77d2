#include "policy/builds/variables.h"

#include "common/base/lists.h"

#include <fnmatch.h>
#include <string.h>

enum {
    NESTING_MAX = 8,
    TRIMMED_SIZE_MAX = 256
};

typedef struct {
    Arena *arena;
    const Variables *variables;
    const char *rest;
    int depth;
} Expansion;

static bool expand_until(Expansion *expansion, char stop, Text *out);

/* `${NAME#pattern}`, and likewise `##`, `%` and `%%`. */
static const char *trim(Arena *arena, const char *value, const char *pattern, bool prefix,
                        bool longest) {
    size_t length = strlen(value);
    if (length > TRIMMED_SIZE_MAX || strlen(pattern) > TRIMMED_SIZE_MAX)
        return NULL;
    for (size_t i = 0; i <= length; i++) {
        size_t cut = longest ? length - i : i;
        char part[TRIMMED_SIZE_MAX + 1] = {0};
        memcpy(part, prefix ? value : value + length - cut, cut);
        if (fnmatch(pattern, part, 0) == 0)
            return arena_slice(arena, prefix ? value + cut : value, length - cut);
    }
    return value;
}

/* What follows the name in `${...}`. @variable is NULL if it is not set. */
static const char *apply_modifier(Expansion *expansion, const Json *variable) {
    const char *value = json_text_or(variable, "");
    bool colon = *expansion->rest == ':';
    char modifier = expansion->rest[colon];
    if (!modifier || !strchr(colon ? "-+?" : "-+?#%", modifier))
        return NULL;
    expansion->rest += colon + 1;
    bool doubled = strchr("#%", modifier) && *expansion->rest == modifier;
    expansion->rest += doubled;
    Text word = {.arena = expansion->arena};
    if (!expand_until(expansion, '}', &word))
        return NULL;
    bool set = colon ? *value != '\0' : variable != NULL;
    switch (modifier) {
    case '-':
        return set ? value : text_string(&word);
    case '+':
        return set ? text_string(&word) : "";
    case '?':
        return set ? value : NULL;
    default:
        return trim(expansion->arena, value, text_string(&word), modifier == '#', doubled);
    }
}

/* After a `$`. */
static const char *expand_variable(Expansion *expansion) {
    bool braced = *expansion->rest == '{';
    const char *start = expansion->rest + braced;
    size_t length = strspn(start, TEXT_ALNUM "_");
    if (!length)
        return braced ? NULL : "$";
    expansion->rest = start + length;
    const char *name = arena_slice(expansion->arena, start, length);
    const Json *variable = json_get(expansion->variables->environment, name);
    if (!variable)
        variable = json_get(expansion->variables->arguments, name);
    if (json_is(variable, JSON_NULL))
        return NULL;
    if (braced && *expansion->rest != '}')
        return apply_modifier(expansion, variable);
    expansion->rest += braced;
    return json_text_or(variable, "");
}

static bool expand_until(Expansion *expansion, char stop, Text *out) {
    if (++expansion->depth > NESTING_MAX)
        return false;
    char quote = 0;
    while (*expansion->rest && (quote || *expansion->rest != stop)) {
        char next = *expansion->rest++;
        if (quote ? next == quote : next == '"' || next == '\'') {
            quote = (char)(quote ? 0 : next);
        } else if (next == '$' && quote != '\'') {
            const char *value = expand_variable(expansion);
            if (!value)
                return false;
            text_add(out, value);
        } else if (next == '\\' && quote != '\'' && *expansion->rest &&
                   (!quote || strchr("\"$\\", *expansion->rest))) {
            text_add_char(out, *expansion->rest++);
        } else {
            text_add_char(out, next);
        }
        if (out->length > VARIABLE_SIZE_MAX)
            return false;
    }
    if (quote || *expansion->rest != stop)
        return false;
    expansion->rest += stop != '\0';
    expansion->depth--;
    return true;
}

const char *variables_expand(Arena *arena, const Variables *variables, const char *word) {
    SCOPED(arena_deinit) Arena scratch = {0};
    Expansion expansion = {.arena = &scratch, .variables = variables, .rest = word};
    Text out = {.arena = &scratch};
    if (strlen(word) > VARIABLE_SIZE_MAX || !expand_until(&expansion, '\0', &out) || scratch.failed)
        return NULL;
    return arena_copy(arena, text_string(&out));
}

bool variables_set(Arena *arena, Json *set, const char *name, const char *value) {
    json_set(set, name,
             json_new_string(arena, value && strlen(value) <= VARIABLE_SIZE_MAX ? value : NULL));
    return json_count(set) <= VARIABLES_MAX;
}

bool variables_assign(Arena *arena, Json *set, const char *assignment) {
    const char *equals = strchr(assignment, '=');
    return !equals ||
           variables_set(arena, set, arena_slice(arena, assignment, (size_t)(equals - assignment)),
                         equals + 1);
}

void variables_set_platform(Arena *arena, Json *set, const char *prefix, const char *platform) {
    static const char *const suffixes[] = {"OS", "ARCH", "VARIANT"};
    Strings parts = strings_split(arena, platform, '/');
    json_set_string(arena, set, arena_format(arena, "%sPLATFORM", prefix), platform);
    for (size_t i = 0; i < COUNT(suffixes); i++)
        json_set_string(arena, set, arena_format(arena, "%s%s", prefix, suffixes[i]),
                        i < parts.count ? parts.items[i] : "");
}
