/* What Podman is given names no image but by ID, asks for no host network, and passes again. */
#include "policy/builds/instructions.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/images/setting.h"

#include <string.h>

static void check_instruction(const Instruction *step) {
    if (text_equals(step->keyword, "FROM"))
        REQUIRE(text_starts(step->arguments, SOME_ID) || text_starts(step->arguments, "scratch"));
    for (size_t i = 0; i < step->flags.count; i++) {
        const char *flag = step->flags.items[i];
        if (text_starts(flag, "--network"))
            REQUIRE(text_among(flag, "--network=none --network=default"));
        if (text_starts(flag, "--from") || text_starts(flag, "--mount"))
            REQUIRE(!strpbrk(flag, "$\"'\\ "));
        if (text_starts(flag, "--from"))
            REQUIRE(!strpbrk(flag, ":/"));
    }
}

static void check(EngineTraits engine, const char *text) {
    SCOPED(arena_deinit) Arena arena = {0};
    Setting *setting = setting_new(&arena, engine);
    const char *written = setting_build(setting, text);
    REQUIRE(!written == !!setting->judge.verdict.status);
    if (!written || engine.kind != ENGINE_PODMAN)
        return;
    Instructions again;
    bool parsed = instructions_parse(&setting->judge, written, &again);
    REQUIRE(parsed || setting->judge.verdict.status == 413);
    const Instruction *step = NULL;
    LIST_EACH(step, parsed ? again.first : NULL)
        check_instruction(step);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED(arena_deinit) Arena arena = {0};
    const char *text = arena_slice(&arena, (const char *)data, size);
    check(PODMAN, text);
    check(OLD_PODMAN, text);
    check(DOCKER, text);

    Setting *setting = setting_new(&arena, PODMAN);
    setting->onbuild = json_new(&arena, JSON_ARRAY);
    json_push(setting->onbuild, json_new_string(&arena, text));
    if (setting_build(setting, "FROM base"))
        REQUIRE(!strchr(text, '\n') && !text_starts(text, "RUN --mount"));
    return 0;
}
