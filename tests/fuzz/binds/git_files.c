/* Git's files come from the project, so they may hold anything. */
#include "policy/mounts/git_files.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED(arena_deinit) Arena arena = {0};
    Bytes text = {(const char *)data, size};
    Pairs variables = git_config_parse(&arena, text);
    for (size_t i = 0; i < variables.count; i++)
        REQUIRE(strchr(variables.items[i].key, '.') && strlen(variables.items[i].value) < size);
    const char *path = git_pointer_parse(&arena, arena_slice(&arena, text.data, size), "gitdir: ");
    REQUIRE(!path || (*path && !text_ends(path, "\n")));
    bool is_index = size >= 8 && memcmp(data, "DIRC", 4) == 0;
    REQUIRE(git_index_may_have_submodule(text, "sub") || is_index);
    return 0;
}
