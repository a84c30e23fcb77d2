#include "policy/mounts/names.h"

#include "common/base/text.h"

#include <string.h>
#include <strings.h>

#define COMMENT "# A placeholder of container-gateway's. It goes when the container stops.\n"

const GuardedName guarded_names[] = {
    {.name = RUN_DIRECTORY_NAME, .protection = PROTECT_HIDDEN, .required = true},
    {.name = ".git", .protection = PROTECT_READ_ONLY, .required = true},
    {.name = ".claude", .protection = PROTECT_READ_ONLY, .required = true},
    {.name = ".mcp.json",
     .protection = PROTECT_READ_ONLY,
     .required = true,
     .content = "{ \"mcpServers\" : { } }\n"},
    {.name = ".gitmodules", .protection = PROTECT_READ_ONLY, .required = true, .content = COMMENT},
    {.name = ".vscode", .protection = PROTECT_READ_ONLY, .required = true},
    {.name = ".idea", .protection = PROTECT_READ_ONLY, .required = true},
    {.name = ".codex", .protection = PROTECT_READ_ONLY, .required = true},
    {.name = ".gemini", .protection = PROTECT_READ_ONLY, .required = true},
    {.name = ".cursor", .protection = PROTECT_READ_ONLY, .required = true},
    {.name = ".agents", .protection = PROTECT_READ_ONLY, .required = true},
    {.name = ".opencode", .protection = PROTECT_READ_ONLY, .required = true},
    /* Tools read these from the home directory, and from a project only through a link. So they are
     * guarded only where they exist. */
    {.name = ".gitconfig", .protection = PROTECT_READ_ONLY, .content = COMMENT},
    {.name = ".bashrc", .protection = PROTECT_READ_ONLY, .content = COMMENT},
    {.name = ".bash_profile", .protection = PROTECT_READ_ONLY, .content = COMMENT},
    {.name = ".zshrc", .protection = PROTECT_READ_ONLY, .content = COMMENT},
    {.name = ".zprofile", .protection = PROTECT_READ_ONLY, .content = COMMENT},
    {.name = ".profile", .protection = PROTECT_READ_ONLY, .content = COMMENT},
    {.name = ".ripgreprc", .protection = PROTECT_READ_ONLY, .content = COMMENT},
    {0},
};

const GuardedName *names_find(const char *name, size_t length) {
    if (*name != '.')
        return NULL;
    for (const GuardedName *row = guarded_names; row->name; row++)
        if (strncasecmp(name, row->name, length) == 0 && !row->name[length])
            return row;
    return NULL;
}

Protection names_protection(const char *relative) {
    Protection protection = PROTECT_NONE;
    while (*relative) {
        size_t length = strcspn(relative, "/");
        const GuardedName *row = names_find(relative, length);
        if (row && row->protection > protection)
            protection = row->protection;
        relative += length + (relative[length] == '/');
    }
    return protection;
}

bool names_suggest_directory(const char *name) {
    const GuardedName *row = names_find(name, strlen(name));
    return row ? !row->content : !strchr(name, '.');
}

const char *names_placeholder_content(const char *name) {
    const GuardedName *row = names_find(name, strlen(name));
    if (row && row->content)
        return row->content;
    return text_ends(name, ".json") ? "{  }\n" : COMMENT;
}
