#include "gateway/core/audit.h"

#include "common/base/json.h"
#include "common/system/files.h"
#include "common/system/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct Audit {
    int fd; /* -1 after a failure */
    off_t size;
    uint64_t lost, lost_unreported;
    char directory[];
};

static const char *const event_names[] = {
    [AUDIT_DENIED] = "denied", [AUDIT_REWRITE] = "rewrite", [AUDIT_FORWARD] = "forward",
    [AUDIT_CHANGE] = "change", [AUDIT_FAILED] = "failed",   [AUDIT_GATEWAY] = "gateway"};

const char *audit_path(Arena *arena, const char *directory, int generation) {
    return generation ? arena_format(arena, "%s/" AUDIT_FILE ".%d", directory, generation)
                      : arena_format(arena, "%s/" AUDIT_FILE, directory);
}

Audit *audit_open(const char *directory) {
    size_t size = strlen(directory) + 1;
    Audit *audit = calloc(1, sizeof *audit + size);
    if (audit) {
        audit->fd = -1;
        memcpy(audit->directory, directory, size);
    }
    return audit;
}

void audit_close(Audit *audit) {
    if (audit)
        file_close(&audit->fd);
    free(audit);
}

uint64_t audit_lost(const Audit *audit) {
    return audit->lost;
}

void audit_refresh(Audit *audit) {
    struct stat status;
    if (audit->fd < 0 || fstat(audit->fd, &status) < 0)
        return;
    audit->size = status.st_size;
    if (!status.st_nlink)
        file_close(&audit->fd);
}

static int open_file(Audit *audit, Arena *arena) {
    audit->fd =
        open(audit_path(arena, audit->directory, 0), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (audit->fd < 0)
        return -errno;
    audit_refresh(audit);
    /* A power cut may have left half a line, which must not swallow the next. */
    char last = '\n';
    if (audit->size && pread(audit->fd, &last, 1, audit->size - 1) == 1 && last != '\n' &&
        write(audit->fd, "\n", 1) == 1)
        audit->size++;
    return 0;
}

static int rotate(Audit *audit, Arena *arena) {
    for (int age = AUDIT_GENERATIONS - 1; age > 0; age--)
        if (rename(audit_path(arena, audit->directory, age - 1),
                   audit_path(arena, audit->directory, age)) < 0 &&
            errno != ENOENT)
            return -errno;
    file_close(&audit->fd);
    return open_file(audit, arena);
}

static int append(Audit *audit, Arena *arena, Bytes lines) {
    int error = audit->fd < 0 ? open_file(audit, arena) : 0;
    if (!error && (size_t)audit->size + lines.length > AUDIT_FILE_MAX)
        error = rotate(audit, arena);
    if (error)
        return error;
    error = file_write_all(audit->fd, lines);
    if (!error)
        audit->size += (off_t)lines.length;
    else if (ftruncate(audit->fd, audit->size) < 0) /* leaves no half line */
        file_close(&audit->fd);
    return error;
}

static void add_text(Arena *arena, Json *line, const char *key, const char *text) {
    if (!text)
        return;
    if (strnlen(text, AUDIT_FIELD_MAX + 1) > AUDIT_FIELD_MAX)
        text = arena_format(arena, "%.*s...", AUDIT_FIELD_MAX, text);
    json_set_string(arena, line, key, text_printable(arena, text));
}

static const char *timestamp(Arena *arena) {
    struct timespec now = {0};
    struct tm utc = {0};
    (void)clock_gettime(CLOCK_REALTIME, &now);
    gmtime_r(&now.tv_sec, &utc);
    return arena_format(arena, "%04d-%02d-%02dT%02d:%02d:%02d.%03ldZ", utc.tm_year + 1900,
                        utc.tm_mon + 1, utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec,
                        now.tv_nsec / 1000000);
}

static void add_line(Text *out, const AuditEntry *entry) {
    Arena *arena = out->arena;
    Json *line = json_new(arena, JSON_OBJECT);
    json_set(line, "v", json_new_integer(arena, AUDIT_VERSION));
    json_set_string(arena, line, "time", timestamp(arena));
    json_set_string(arena, line, "event", event_names[entry->event]);
    add_text(arena, line, "rule", rule_name(entry->rule));
    add_text(arena, line, "engine", entry->engine);
    add_text(arena, line, "method", entry->method);
    add_text(arena, line, "path", entry->path);
    if (entry->status)
        json_set(line, "status", json_new_integer(arena, entry->status));
    add_text(arena, line, "detail", entry->detail);
    json_write(out, line);
    text_add_char(out, '\n');
}

void audit_record(Audit *audit, const AuditEntry *entry) {
    if (!audit)
        return;
    max_align_t storage[256];
    SCOPED(arena_deinit) Arena arena;
    arena_init(&arena, storage, sizeof storage);
    Text lines = {.arena = &arena};
    if (audit->lost_unreported) {
        const char *gap = arena_format(&arena, "%" PRIu64 " entries could not be written",
                                       audit->lost_unreported);
        add_line(&lines, &(AuditEntry){.event = AUDIT_GATEWAY, .detail = gap});
    }
    add_line(&lines, entry);
    int error = arena.failed ? -ENOMEM : append(audit, &arena, text_bytes(&lines));
    if (!error) {
        audit->lost_unreported = 0;
        return;
    }
    audit->lost++;
    if (!audit->lost_unreported++)
        log_say(LOG_ERROR, "cannot write the audit trail in %s: %s; requests are still served",
                audit->directory, strerror(-error));
}
