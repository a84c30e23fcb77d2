/* gateway/agents/claude: Claude Code. claude.c is its row of the agents' table.
 *
 * This header finds and reads the settings files that Claude Code merges for a project. */
#pragma once

#include "common/base/json.h"

typedef struct SettingsFile {
    const char *path;
    const char *anchor; /* what its relative paths start from */
    Json *content;      /* an object */
    bool managed;       /* an administrator's */
    struct SettingsFile *next;
} SettingsFile;

typedef struct {
    const char *home, *root;
    SettingsFile *files; /* those that exist, from the weakest to the strongest */
} Settings;

/* Reads the user's, the project's, the local and the managed settings. False, with the file and the
 * cause in *@problem, if one exists but cannot be understood; the others are still read. */
bool settings_load(Arena *arena, const char *home, const char *root, Settings *settings,
                   const char **problem);
/* One file's object. An absent or blank file, as the sandbox's placeholders are, gives {}. */
Json *settings_read(Arena *arena, const char *path, const char **problem);
Json *settings_parse(Arena *arena, Bytes bytes, const char **problem);
/* An entry of a `sandbox` path list in @file, made absolute and clean. It may hold globs. */
const char *settings_path(Arena *arena, const Settings *settings, const SettingsFile *file,
                          const char *entry);
/* The value of @section.@key that wins, or NULL. *@path, if asked for, is its file. */
const Json *settings_value(const Settings *settings, const char **path, const char *section,
                           const char *key);
