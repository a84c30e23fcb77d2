#pragma once

#include "tests/fuzz/fuzz.h"
#include "tests/unit/http/transcript.h"

static inline void require_same_when_split(HttpSide side, Bytes input) {
    SCOPED(arena_deinit) Arena arena = {0};
    const char *whole = transcribe(&arena, side, input, input.length, input.length);
    REQUIRE(text_equals(whole, transcribe(&arena, side, input, 1, 1)));
    REQUIRE(text_equals(whole, transcribe(&arena, side, input, input.length / 2, 7)));
}
