/* Settings made from text, for a home and a project that do not exist. */
#pragma once

#include "gateway/agents/claude/denials.h"
#include "tests/unit/unit.h"

#define HOME "/nowhere/me"
#define ROOT HOME "/[app]"

static inline Json *sample_json(const char *text) {
    const char *problem = NULL;
    Json *content = settings_parse(test_arena, bytes_of(text), &problem);
    ck_assert_msg(content, "%s", problem);
    return content;
}

static inline Settings sample_settings(const char *anchor, const char *text) {
    SettingsFile *file = arena_alloc(test_arena, sizeof *file);
    *file = (SettingsFile){"/nowhere/settings.json", anchor, sample_json(text)};
    return (Settings){HOME, ROOT, file};
}

static inline Denials sample_denials(const Settings *settings) {
    Denials denials;
    const char *problem = NULL;
    ck_assert_msg(denials_collect(test_arena, settings, &denials, &problem), "%s", problem);
    return denials;
}
