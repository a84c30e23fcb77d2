#include "policy/builds/heredoc.h"

#include <string.h>

#define SPACE " \t\v\f\r"
#define NAME_START TEXT_ALNUM "_"
#define UNCLEAR                                                                                    \
    "Podman's releases differ on whether this `<<` starts a here-document; write `<<NAME` as a "   \
    "word of its own on a line with plain quotes and variables, or move the command to a script"

typedef struct {
    Text out;
    Heredoc **end;
    size_t found, others;
} HeredocScan;

/* `${NAME}`, `${NAME:-word}` or `${NAME:+word}`: the engine's lexer gives up on some others. */
static bool is_plain_variable(const char *text) {
    text += strlen("${");
    size_t name = strspn(text, TEXT_DIGITS) ? 0 : strspn(text, NAME_START);
    text += name;
    if (text_starts(text, ":-") || text_starts(text, ":+"))
        text += 2 + strspn(text + 2, NAME_START "./:=+-");
    return name && *text == '}';
}

/* Reads the `<<NAME` at @text. Gives its length, or 0 if it is anything else. */
static size_t take_marker(HeredocScan *scan, const char *text) {
    bool strips_tabs = text[2] == '-';
    const char *word = text + 2 + strips_tabs;
    word += strspn(word, " \t");
    bool quoted = *word == '"' || *word == '\'';
    const char *name = word + (quoted || *word == '\\');
    size_t length = strspn(name, NAME_START) ? strspn(name, NAME_START ".-") : 0;
    if (!length || (quoted && name[length] != *word))
        return 0;
    const char *end = name + length + quoted;
    Heredoc *heredoc = arena_alloc(scan->out.arena, sizeof *heredoc);
    if ((*end && *end != ' ' && *end != '\t') || !heredoc)
        return 0;
    *heredoc = (Heredoc){arena_slice(scan->out.arena, name, length), strips_tabs, NULL};
    *scan->end = heredoc;
    scan->end = &heredoc->next;
    scan->found++;
    text_add(&scan->out, strips_tabs ? "<<-" : "<<");
    text_add_bytes(&scan->out, (Bytes){word, (size_t)(end - word)});
    return (size_t)(end - text);
}

/* The position within a word, for recognising `[DIGITS]<<`. */
typedef enum {
    AT_START,
    INSIDE,
    UNSURE /* after a character that may be white space in Unicode */
} Place;

static Place place_after(Place place, char character) {
    if (strchr(SPACE, character))
        return AT_START;
    if (strchr(TEXT_DIGITS, character))
        return place;
    return (unsigned char)character > 0x7f ? UNSURE : INSIDE;
}

/* How far the `<<` at @text reaches, or 0 if its meaning is unclear. */
static size_t take_arrows(HeredocScan *scan, const char *text, Place place) {
    if (place == AT_START && text[2] != '<')
        return take_marker(scan, text);
    size_t length = strspn(text, "<");
    scan->others++;
    text_add_bytes(&scan->out, (Bytes){text, length});
    return place == UNSURE ? 0 : length;
}

static bool scan_text(HeredocScan *scan, const char *text) {
    Place place = AT_START;
    char quote = 0;
    while (*text) {
        size_t length = *text == '\\' && quote != '\'' && text[1] ? 2 : 1;
        if (!quote && text_starts(text, "<<")) {
            length = take_arrows(scan, text, place);
        } else if (quote != '\'' && text_starts(text, "${") && !is_plain_variable(text)) {
            length = 0;
        } else {
            text_add_bytes(&scan->out, (Bytes){text, length});
            if (*text == quote)
                quote = 0;
            else if (!quote && strchr("\"'", *text))
                quote = *text;
        }
        if (!length)
            return false;
        place = length == 2 && (unsigned char)text[1] > 0x7f ? UNSURE : place_after(place, *text);
        text += length;
    }
    return !quote;
}

/* The engine takes a line that starts as a JSON list for one, whatever follows the list. */
static bool may_be_json(const char *text) {
    return (unsigned char)*text > 0x7f ||
           (*text == '[' && strchr("\"]", text[1 + strspn(text + 1, SPACE)]));
}

const char *heredoc_find(Arena *arena, Instruction *instruction, Heredoc **heredocs) {
    const char *flags = strings_join(arena, &instruction->flags, " ");
    if (!text_among(instruction->keyword, "RUN COPY ADD ONBUILD") ||
        !(strstr(instruction->arguments, "<<") || strstr(flags, "<<")))
        return NULL;
    HeredocScan scan = {.out = {.arena = arena}, .end = heredocs};
    if (strpbrk(flags, "<'\\") || !scan_text(&scan, flags))
        return UNCLEAR;
    scan.out = (Text){.arena = arena};
    if (!scan_text(&scan, instruction->arguments) ||
        (scan.found && (scan.others || may_be_json(instruction->arguments))))
        return UNCLEAR;
    if (scan.found && text_equals(instruction->keyword, "ONBUILD"))
        return "ONBUILD cannot keep a here-document; copy a script and run that";
    instruction->arguments = text_string(&scan.out);
    return NULL;
}
