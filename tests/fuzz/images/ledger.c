/* Whatever the file held, the ledger takes an entry and reads back. */
#include "policy/images/ledger.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED(arena_deinit) Arena arena = {0};
    Json *ledger = NULL;
    ledger_parse(&arena, (Bytes){(const char *)data, size}, &ledger);
    ledger_put(&arena, ledger, ENGINE_PODMAN, LEDGER_IMAGES, "a", NULL);
    ledger_put(&arena, ledger, ENGINE_DOCKER, LEDGER_TAGS, "a", json_new_string(&arena, "b"));
    REQUIRE(ledger_parse(&arena, bytes_of(json_encode(&arena, ledger)), &ledger) == LEDGER_READ);
    REQUIRE(text_equals(json_text(ledger_get(ledger, ENGINE_DOCKER, LEDGER_TAGS, "a")), "b"));
    REQUIRE(!ledger_get(ledger, ENGINE_PODMAN, LEDGER_IMAGES, "a"));
    return 0;
}
