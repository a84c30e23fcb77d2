#include "policy/mounts/git_files.h"

#include <ctype.h>
#include <string.h>

enum {
    END = -1,
    SECTION_MAX = 64 /* a longer name is cut, since each key repeats it */
};

static int peek(const Bytes *rest) {
    if (rest->length >= 2 && memcmp(rest->data, "\r\n", 2) == 0)
        return '\n';
    return rest->length ? (unsigned char)*rest->data : END;
}

/* Takes one character. CRLF counts as one line feed. */
static int take(Bytes *rest) {
    int character = peek(rest);
    size_t size = character == END ? 0 : character == '\n' && *rest->data == '\r' ? 2 : 1;
    *rest = (Bytes){rest->data + size, rest->length - size};
    return character;
}

static bool at_line_end(const Bytes *rest) {
    return peek(rest) == '\n' || peek(rest) == END;
}

static void skip_line(Bytes *rest) {
    while (!at_line_end(rest))
        take(rest);
}

static bool is_blank(int character) {
    return character == ' ' || character == '\t' || character == '\r';
}

static const char *take_name(Arena *arena, Bytes *rest) {
    const char *start = rest->data;
    while (isalnum(peek(rest)) || peek(rest) == '-')
        take(rest);
    return text_lower(arena, arena_slice(arena, start, (size_t)(rest->data - start)));
}

/* From after the `[` to after the `]`, which a quoted subsection may also hold. */
static const char *take_section(Arena *arena, Bytes *rest) {
    const char *section = take_name(arena, rest);
    for (bool quoted = false; !at_line_end(rest);) {
        int character = take(rest);
        if (character == ']' && !quoted)
            break;
        if (character == '\\' && quoted)
            take(rest);
        quoted ^= character == '"';
    }
    return section;
}

static char unescape(int character) {
    switch (character) {
    case 'n':
        return '\n';
    case 't':
        return '\t';
    case 'b':
        return '\b';
    default:
        return (char)character;
    }
}

static const char *take_value(Arena *arena, Bytes *rest) {
    Text value = {.arena = arena};
    size_t length = 0; /* without unquoted blanks at the end */
    for (bool quoted = false; !at_line_end(rest);) {
        int character = take(rest);
        if (!quoted && (character == '#' || character == ';')) {
            skip_line(rest);
            break;
        }
        if (!quoted && is_blank(character)) {
            if (value.length)
                text_add_char(&value, (char)character);
            continue;
        }
        if (character == '"')
            quoted = !quoted;
        else if (character != '\\')
            text_add_char(&value, (char)character);
        else if ((character = take(rest)) != '\n' && character != END)
            text_add_char(&value, unescape(character));
        length = value.length;
    }
    return arena_slice(arena, text_string(&value), arena->failed ? 0 : length);
}

Pairs git_config_parse(Arena *arena, Bytes text) {
    Pairs variables = {0};
    const char *section = "";
    while (text.length && !arena->failed) {
        if (!isalpha(peek(&text))) {
            int character = take(&text);
            if (character == '[')
                section = take_section(arena, &text);
            else if (character == '#' || character == ';')
                skip_line(&text);
            continue;
        }
        const char *name = take_name(arena, &text);
        while (is_blank(peek(&text)))
            take(&text);
        if (peek(&text) != '=')
            continue;
        take(&text);
        pairs_add(arena, &variables, arena_format(arena, "%.*s.%s", SECTION_MAX, section, name),
                  take_value(arena, &text));
    }
    return variables;
}

const char *git_pointer_parse(Arena *arena, const char *text, const char *prefix) {
    const char *path = text_after(text, prefix);
    size_t length = path ? strlen(path) : 0;
    while (length && strchr("\r\n", path[length - 1]))
        length--;
    return length ? arena_slice(arena, path, length) : NULL;
}

/* Up to version 3, an entry ends with its mode, 12 more bytes, an ID of 20 or 32, flags of 2 or 4,
 * and its whole path. So a search for the path finds it without a walk through all entries. */
bool git_index_may_have_submodule(Bytes index, const char *path) {
    static const size_t mode_before_path[] = {38, 40, 50, 52};
    static const char submodule_mode[] = {0, 0, (char)0xe0, 0};
    if (index.length < 8 || memcmp(index.data, "DIRC\0\0\0", 7) != 0 || index.data[7] > 3)
        return true;
    const char *end = index.data + index.length;
    for (const char *at = index.data; (at = memmem(at, (size_t)(end - at), path, strlen(path) + 1));
         at++)
        for (size_t i = 0; i < COUNT(mode_before_path); i++)
            if ((size_t)(at - index.data) >= mode_before_path[i] &&
                memcmp(at - mode_before_path[i], submodule_mode, sizeof submodule_mode) == 0)
                return true;
    return false;
}
