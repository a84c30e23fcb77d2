/* A Claude Code settings file, through everything that reads one. */
#include "common/base/path.h"
#include "gateway/agents/claude/denials.h"
#include "gateway/agents/claude/lint.h"
#include "gateway/agents/claude/port.h"
#include "gateway/agents/claude/proposal.h"
#include "tests/fuzz/fuzz.h"

#define HOME "/nowhere/me"
#define ROOT HOME "/app"

static void check_denials(Arena *arena, const Settings *settings) {
    Denials denials;
    const char *problem = NULL;
    if (!denials_collect(arena, settings, &denials, &problem)) {
        REQUIRE(problem && *problem);
        return;
    }
    for (const Denial *denial = denials.write; denial; denial = denial->next) {
        REQUIRE(*denial->base == '/' && text_equals(path_clean(arena, denial->base), denial->base));
        /* A pattern covers at least its own spelling, and what lies below that. */
        const char *spelled =
            path_join(arena, denial->base, strings_join(arena, &denial->glob, "/"));
        REQUIRE(denials_protect(&denials, path_join(arena, spelled, "below")));
        REQUIRE(!denial->glob.count ||
                denials_hide_below(&(Denials){.read = (Denial *)denial}, denial->base));
    }
    Strings engines = {0};
    strings_add(arena, &engines, "/nowhere/engine/socket");
    lint_settings(arena, settings, &denials, &engines, &(Strings){0});
}

static void check_merge(Arena *arena, Json *content) {
    const Needs needs = {.hook = "/bin/container-gateway hook",
                         .hook_flags = "",
                         .sockets = {"/p/docker.sock", "/p/podman.sock"},
                         .port_entry = "127.0.0.1:61000"};
    Merge merge;
    if (proposal_merge(arena, &needs, content, &merge))
        return;
    Text written = {.arena = arena};
    json_write_pretty(&written, content);
    const char *problem = NULL;
    Json *again = settings_parse(arena, text_bytes(&written), &problem);
    REQUIRE(again && !proposal_merge(arena, &needs, again, &merge) && !merge.changed);
    REQUIRE(
        port_is_allowed(arena, &(Settings){HOME, ROOT, &(SettingsFile){.content = again}}, 61000));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED(arena_deinit) Arena arena = {0};
    const char *problem = NULL;
    Json *content = settings_parse(&arena, (Bytes){(const char *)data, size}, &problem);
    REQUIRE(content || problem);
    if (!content)
        return 0;
    Settings settings = {HOME, ROOT, &(SettingsFile){ROOT "/settings.json", ROOT, content}};
    problem = NULL;
    REQUIRE(port_of_project(&arena, &settings, &problem) || problem);
    check_denials(&arena, &settings);
    check_merge(&arena, content);
    return 0;
}
