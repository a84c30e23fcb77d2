#include "common/system/log.h"

#include "common/base/text.h"

#include <stdio.h>

static LogLevel threshold = LOG_INFO;

void log_set_level(LogLevel level) {
    threshold = level;
}

void log_say(LogLevel level, const char *format, ...) {
    static const char *const tags[] = {"error: ", "warning: ", "", "debug: "};
    if (level > threshold)
        return;
    max_align_t storage[128];
    SCOPED(arena_deinit) Arena arena;
    arena_init(&arena, storage, sizeof storage);
    va_list arguments;
    va_start(arguments, format);
    const char *line = text_printable(&arena, arena_vformat(&arena, format, arguments));
    va_end(arguments);
    (void)fprintf(stderr, "container-gateway: %s%s\n", tags[level], line);
}

int log_fail(int status, const char *format, ...) {
    SCOPED(arena_deinit) Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *cause = arena_vformat(&arena, format, arguments);
    va_end(arguments);
    log_say(LOG_ERROR, "%s", arena.failed ? "out of memory" : cause);
    return status;
}
