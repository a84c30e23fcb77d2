/* A reference's full spelling is no transport, and means the same as it does. */
#include "policy/images/names.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/images/setting.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED(arena_deinit) Arena arena = {0};
    const char *text = arena_slice(&arena, (const char *)data, size);
    Setting *setting = setting_new(&arena, PODMAN);
    ImageName name, again;
    names_may_contact(&setting->judge, names_login_registry(&arena, text));
    if (!reference_parse(&arena, text, &name))
        return 0;
    const char *full = reference_full(&arena, &name);
    REQUIRE(!reference_has_transport(text) && !reference_has_transport(full));
    REQUIRE(reference_parse(&arena, full, &again) && again.qualified);
    REQUIRE(text_equals(reference_full(&arena, &again), full));
    REQUIRE(name.digest || names_matching_tag(&setting->judge, &(Strings){&full, 1}, text));
    names_may_take(&setting->judge, &name);
    names_is_writable(&setting->judge, &name, NULL);
    return 0;
}
