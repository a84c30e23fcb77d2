/* With every name dropped, an archive's index has none left. */
#include "policy/images/archive_names.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/images/setting.h"

static void check(Arena *arena, const char *manifest, const char *index) {
    Judge *judge = &setting_new(arena, DOCKER)->judge;
    ArchiveNames archive;
    ArchiveName *name = NULL;
    if (!archive_names_read(judge, manifest, index, &archive))
        return;
    LIST_EACH(name, archive.names)
        archive_names_drop(name);
    REQUIRE(archive_names_read(judge, manifest ? json_encode(arena, archive.manifest) : NULL,
                               index ? json_encode(arena, archive.index) : NULL, &archive));
    REQUIRE(!archive.names);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED(arena_deinit) Arena arena = {0};
    const char *text = arena_slice(&arena, (const char *)data, size);
    check(&arena, text, NULL);
    check(&arena, NULL, text);
    return 0;
}
