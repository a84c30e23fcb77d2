#include "policy/mounts/names.h"

#include "common/base/text.h"

#include <string.h>
#include <strings.h>

#define COMMENT "# A placeholder of container-gateway's. It goes when the container stops.\n"

const GuardedName guarded_names[] = {
    {.name = RUN_DIRECTORY_NAME, .care = CARE_HIDE, .required = true},
    {.name = ".git", .care = CARE_PROTECT, .required = true},
    {.name = ".claude", .care = CARE_PROTECT, .required = true},
    {.name = ".mcp.json",
     .care = CARE_PROTECT,
     .required = true,
     .content = "{ \"mcpServers\" : { } }\n"},
    {.name = ".gitmodules", .care = CARE_PROTECT, .required = true, .content = COMMENT},
    {.name = ".vscode", .care = CARE_PROTECT, .required = true},
    {.name = ".idea", .care = CARE_PROTECT, .required = true},
    {.name = ".codex", .care = CARE_PROTECT, .required = true},
    {.name = ".gemini", .care = CARE_PROTECT, .required = true},
    {.name = ".cursor", .care = CARE_PROTECT, .required = true},
    {.name = ".agents", .care = CARE_PROTECT, .required = true},
    {.name = ".opencode", .care = CARE_PROTECT, .required = true},
    /* Nothing reads these from a project unless it is linked to, so only existing ones count. */
    {.name = ".gitconfig", .care = CARE_PROTECT, .content = COMMENT},
    {.name = ".bashrc", .care = CARE_PROTECT, .content = COMMENT},
    {.name = ".bash_profile", .care = CARE_PROTECT, .content = COMMENT},
    {.name = ".zshrc", .care = CARE_PROTECT, .content = COMMENT},
    {.name = ".zprofile", .care = CARE_PROTECT, .content = COMMENT},
    {.name = ".profile", .care = CARE_PROTECT, .content = COMMENT},
    {.name = ".ripgreprc", .care = CARE_PROTECT, .content = COMMENT},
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

Care names_care(const char *relative) {
    Care care = CARE_NONE;
    while (*relative) {
        size_t length = strcspn(relative, "/");
        const GuardedName *row = names_find(relative, length);
        if (row && row->care > care)
            care = row->care;
        relative += length + (relative[length] == '/');
    }
    return care;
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
