/* Tells AddressSanitizer about the tasks' stacks. Without it these do nothing. */
#pragma once

#include <stddef.h>

typedef struct {
    const void *bottom;
    size_t size;
} Stack;

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define WITH_ASAN
#endif
#endif

#if defined(WITH_ASAN) || defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#define ONLY_WITH_ASAN(call) call
#else
#define ONLY_WITH_ASAN(call) (void)0
#endif

static inline void *fiber_leaving(__attribute__((unused)) Stack destination) {
    void *saved = NULL;
    ONLY_WITH_ASAN(__sanitizer_start_switch_fiber(&saved, destination.bottom, destination.size));
    return saved;
}

static inline Stack fiber_arrived(__attribute__((unused)) void *saved) {
    Stack origin = {0};
    ONLY_WITH_ASAN(__sanitizer_finish_switch_fiber(saved, &origin.bottom, &origin.size));
    return origin;
}

static inline void fiber_mapped(__attribute__((unused)) const void *start,
                                __attribute__((unused)) size_t size) {
    ONLY_WITH_ASAN(__lsan_register_root_region(start, size));
}

static inline void fiber_unmapping(__attribute__((unused)) const void *start,
                                   __attribute__((unused)) size_t size) {
    ONLY_WITH_ASAN(__lsan_unregister_root_region(start, size));
    ONLY_WITH_ASAN(__asan_unpoison_memory_region(start, size));
}
