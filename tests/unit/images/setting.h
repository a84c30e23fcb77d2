/* A judge, and facts about images, for the unit tests and fuzz targets of policy/images. */
#pragma once

#include "backends/backends.h"
#include "policy/builds/containerfile.h"

#define SOME_ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define DOCKER backends_assume(ENGINE_DOCKER, VERSION(26, 1, 5), 0)
#define OLD_PODMAN backends_assume(ENGINE_PODMAN, VERSION(4, 3, 1), 0)
#define PODMAN backends_assume(ENGINE_PODMAN, VERSION(5, 8, 2), 0)

typedef struct {
    Policy policy;
    Project project;
    EngineTraits engine;
    Judge judge;
    BuildQuery query;
    BuildFacts facts;
    Strings found; /* each image that was asked for */
    Json *onbuild; /* of every image */
} Setting;

static inline bool setting_find_image(void *data, const char *text, const char *platform,
                                      bool for_stage, BaseImage *image) {
    Setting *setting = data;
    Arena *arena = setting->judge.arena;
    strings_add(arena, &setting->found,
                platform ? arena_format(arena, "%s(%s)", text, platform) : text);
    *image = (BaseImage){SOME_ID, json_parse_reply(arena, bytes_of("[\"HOME=/root\"]")),
                         for_stage ? setting->onbuild : NULL};
    return true;
}

static inline bool setting_require_plain(void *data, const char *path) {
    Setting *setting = data;
    return !text_starts(path, "link") ||
           judge_refuse(&setting->judge, RULE_CONTAINERFILE, "a link");
}

static inline Setting *setting_new(Arena *arena, EngineTraits engine) {
    Setting *setting = arena_alloc(arena, sizeof *setting);
    if (!setting)
        __builtin_trap();
    setting->project = project_describe(arena, "/code/My App");
    setting->engine = engine;
    setting->judge = (Judge){arena, &setting->policy, &setting->project, &setting->engine, {0}};
    setting->facts =
        (BuildFacts){setting_find_image, setting_require_plain, setting, "linux/amd64"};
    strings_add(arena, &setting->policy.images.pull, "*");
    return setting;
}

static inline const char *setting_build(Setting *setting, const char *text) {
    return containerfile_judge(&setting->judge, text, &setting->query, &setting->facts);
}
