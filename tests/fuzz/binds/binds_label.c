/* An image can supply the label, so any text must decode to a sound plan or not at all. */
#include "common/base/path.h"
#include "policy/mounts/label.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED(arena_deinit) Arena arena = {0};
    const char *label = arena_slice(&arena, (const char *)data, size);
    Plan plan, again;
    if (!label_decode(&arena, label, &plan))
        return 0;
    const Mount *mount;
    LIST_EACH(mount, plan.first)
        REQUIRE(mount_is_asked(mount) || path_under(mount->path, mount->root));
    const char *encoded = label_encode(&arena, &plan);
    REQUIRE(label_decode(&arena, encoded, &again));
    REQUIRE(text_equals(encoded, label_encode(&arena, &again)));
    plan_paths_to_probe(&arena, &plan);

    Json *inspect =
        json_parse_reply(&arena, bytes_of("{\"HostConfig\":{\"Binds\":[\"a:/b:ro\"]}}"));
    Json *config = json_ensure(&arena, inspect, "Config", JSON_OBJECT);
    json_set_string(&arena, json_ensure(&arena, config, "Labels", JSON_OBJECT), LABEL_BINDS, label);
    label_show_as_asked(&arena, inspect, size % 2);
    REQUIRE(!label_of(inspect));
    return 0;
}
