#include "policy/builds/instructions.h"

#include "policy/builds/heredoc.h"

#include <ctype.h>
#include <string.h>

#define SPACE " \t\v\f\r"
#define BOM "\xEF\xBB\xBF"
#define KEYWORDS                                                                                   \
    "ADD ARG CMD COPY ENTRYPOINT ENV EXPOSE FROM HEALTHCHECK LABEL MAINTAINER ONBUILD RUN SHELL "  \
    "STOPSIGNAL USER VOLUME WORKDIR"

typedef struct {
    Judge *judge;
    const char *rest;
    int line;
    char escape;
} LineReader;

bool instructions_refuse(Judge *judge, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *detail = arena_vformat(judge->arena, format, arguments);
    va_end(arguments);
    return judge_refuse(judge, RULE_CONTAINERFILE, "line %d: %s", line, detail);
}

static Bytes trim_end(Bytes text, const char *characters) {
    while (text.length && strchr(characters, text.data[text.length - 1]))
        text.length--;
    return text;
}

static Bytes trim_start(Bytes text, const char *characters) {
    while (text.length && strchr(characters, *text.data))
        text = (Bytes){text.data + 1, text.length - 1};
    return text;
}

static bool next_line(LineReader *reader, Bytes *line) {
    if (!*reader->rest)
        return false;
    size_t length = strcspn(reader->rest, "\n");
    *line = trim_end((Bytes){reader->rest, length}, "\r");
    reader->rest += length + (reader->rest[length] == '\n');
    reader->line++;
    return true;
}

/* Directives are the `# NAME=VALUE` lines with which a file starts. */
static char find_escape(LineReader reader) {
    for (Bytes line; next_line(&reader, &line) && *line.data == '#';) {
        const char *name = line.data + 1 + strspn(line.data + 1, " \t");
        size_t length = strspn(name, TEXT_ALNUM);
        const char *equals = name + length + strspn(name + length, " \t");
        if (*equals != '=')
            break;
        if (text_equals_folded(arena_slice(reader.judge->arena, name, length), "escape"))
            return equals[1 + strspn(equals + 1, " \t")] == '`' ? '`' : '\\';
    }
    return '\\';
}

/* The next instruction with its continuations joined, or NULL at the end. */
static const char *next_joined(LineReader *reader, int *first_line) {
    Text joined = {.arena = reader->judge->arena};
    for (Bytes line; next_line(reader, &line);) {
        Bytes content = trim_end(trim_start(line, SPACE), " \t");
        if (!content.length || *content.data == '#')
            continue;
        bool continued = content.data[content.length - 1] == reader->escape;
        if (!joined.length) {
            *first_line = reader->line;
            line = content;
        }
        line = trim_end(line, " \t");
        text_add_bytes(&joined, (Bytes){line.data, line.length - continued});
        if (!continued)
            break;
    }
    Bytes whole = trim_end(trim_start(text_bytes(&joined), SPACE), SPACE);
    return whole.length || *reader->rest ? arena_slice(joined.arena, whole.data, whole.length)
                                         : NULL;
}

static size_t word_length(const char *text) {
    size_t length = 0;
    for (char quote = 0; text[length] && (quote || !strchr(SPACE, text[length])); length++) {
        if (text[length] == '\\' && text[length + 1])
            length++;
        else if (text[length] == quote)
            quote = 0;
        else if (!quote && strchr("\"'", text[length]))
            quote = text[length];
    }
    return length;
}

/* Moves *@text past its first word and the space after that. */
static const char *take_word(Arena *arena, const char **text) {
    size_t length = word_length(*text);
    const char *word = arena_slice(arena, *text, length);
    *text += length + strspn(*text + length, SPACE);
    return word;
}

Strings instructions_words(Arena *arena, const char *text) {
    Strings words = {0};
    for (text += strspn(text, SPACE); *text;)
        strings_add(arena, &words, take_word(arena, &text));
    return words;
}

Instruction *instructions_parse_one(Judge *judge, const char *text, int line) {
    Instruction *instruction = arena_alloc(judge->arena, sizeof *instruction);
    if (!instruction) {
        judge_out_of_memory(judge);
        return NULL;
    }
    text += strspn(text, SPACE);
    size_t length = strcspn(text, SPACE);
    char *keyword = arena_slice(judge->arena, text, length);
    for (char *letter = keyword; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    *instruction = (Instruction){.line = line, .keyword = keyword};
    const char *rest = text + length + strspn(text + length, SPACE);
    while (text_among(keyword, "FROM RUN COPY ADD") && text_starts(rest, "--"))
        strings_add(judge->arena, &instruction->flags, take_word(judge->arena, &rest));
    instruction->arguments = rest;

    /* Docker reads the file itself, and has its own words for what is wrong with it. */
    if (!judge->engine->buildah)
        return instruction;
    if (!text_among(keyword, KEYWORDS))
        instructions_refuse(judge, line, "unknown instruction %s%s", keyword,
                            judge->engine->heredocs ? ""
                                                    : " (here-documents need Podman 4.8 or later)");
    else if (!text_is_utf8(bytes_of(text)))
        instructions_refuse(judge, line, "it is not UTF-8; save the file in that encoding");
    return judge->verdict.status ? NULL : instruction;
}

static bool read_document(LineReader *reader, const Heredoc *heredoc, Text *documents) {
    for (Bytes line; next_line(reader, &line);) {
        text_add_bytes(documents, line);
        text_add_char(documents, '\n');
        if (heredoc->strips_tabs)
            line = trim_start(line, "\t");
        if (line.length == strlen(heredoc->name) && !memcmp(line.data, heredoc->name, line.length))
            return true;
    }
    return false;
}

static bool read_documents(LineReader *reader, Instruction *instruction) {
    Judge *judge = reader->judge;
    Heredoc *heredocs = NULL, *heredoc = NULL;
    const char *problem = heredoc_find(judge->arena, instruction, &heredocs);
    if (problem)
        return instructions_refuse(judge, instruction->line, "%s", problem);
    Text documents = {.arena = judge->arena};
    LIST_EACH(heredoc, heredocs)
        if (!read_document(reader, heredoc, &documents))
            return instructions_refuse(judge, instruction->line,
                                       "the here-document has no closing line %s", heredoc->name);
    instruction->documents = heredocs ? text_string(&documents) : NULL;
    return true;
}

bool instructions_parse(Judge *judge, const char *text, Instructions *file) {
    LineReader reader = {.judge = judge,
                         .rest = text_starts(text, BOM) ? text + strlen(BOM) : text};
    *file = (Instructions){.escape = find_escape(reader)};
    reader.escape = file->escape;
    Instruction **end = &file->first;
    int line = 0, count = 0;
    for (const char *joined; (joined = next_joined(&reader, &line));) {
        if (!*joined)
            continue;
        if (++count > INSTRUCTIONS_MAX)
            return judge_fail(judge, 413, "the Containerfile has more than %d instructions",
                              INSTRUCTIONS_MAX);
        /* A final backslash would join the next line to this one when the file is written
         * afresh. */
        if (judge->engine->buildah && joined[strlen(joined) - 1] == file->escape)
            return instructions_refuse(judge, line, "it ends in a stray %c; remove that",
                                       file->escape);
        *end = instructions_parse_one(judge, joined, line);
        if (!*end || (judge->engine->heredocs && !read_documents(&reader, *end)))
            return false;
        end = &(*end)->next;
    }
    return true;
}
