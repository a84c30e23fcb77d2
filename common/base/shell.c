#include "common/base/shell.h"

#include "common/base/lists.h"

const char *shell_quote(Arena *arena, const char *text) {
    if (text_made_of(text, TEXT_ALNUM "/._-:@%+,"))
        return text;
    Strings pieces = strings_split(arena, text, '\'');
    return arena_format(arena, "'%s'", strings_join(arena, &pieces, "'\\''"));
}

void shell_add_export(Text *out, const char *name, const char *value) {
    text_add_format(out, "export %s=%s\n", name, shell_quote(out->arena, value));
}
