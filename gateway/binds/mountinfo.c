#include "gateway/binds/mountinfo.h"

#include "gateway/state/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

enum {
    TABLE_MAX = 16 * 1024 * 1024,
    MOUNT_POINT_FIELD = 4,
    COMMAND_NAME_MAX = 256
};

/* White space and backslashes come as \ooo. */
static const char *unescape(Arena *arena, const char *field) {
    char *text = arena_copy(arena, field), *end = text;
    if (arena->failed)
        return text;
    for (const char *next = text; *next; next++) {
        if (*next == '\\' && strspn(next + 1, "01234567") >= 3) {
            *end++ = (char)((next[1] - '0') << 6 | (next[2] - '0') << 3 | (next[3] - '0'));
            next += 3;
        } else {
            *end++ = *next;
        }
    }
    *end = '\0';
    return text;
}

/* Returns the whole table, or "". */
static const char *add_points(Arena *arena, const char *pid, Strings *points) {
    Bytes table;
    if (file_read(arena, AT_FDCWD, arena_format(arena, "/proc/%s/mountinfo", pid), 0, TABLE_MAX,
                  &table) < 0)
        return "";
    Strings lines = strings_split(arena, table.data, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        Strings fields = strings_split(arena, lines.items[i], ' ');
        if (fields.count > MOUNT_POINT_FIELD)
            strings_add(arena, points, unescape(arena, fields.items[MOUNT_POINT_FIELD]));
    }
    return table.data;
}

bool mountinfo_of_container(Arena *arena, int64_t pid, const Plan *plan, Strings *points) {
    *points = (Strings){0};
    const char *table = add_points(arena, arena_format(arena, "%" PRId64, pid), points);
    return plan->hold && strstr(table, plan->hold) && !arena->failed;
}

Strings mountinfo_of_sandboxes(Arena *arena) {
    Strings points = {0};
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        Bytes command;
        if (text_made_of(entry->d_name, TEXT_DIGITS) &&
            file_read(arena, dirfd(processes), arena_format(arena, "%s/comm", entry->d_name), 0,
                      COMMAND_NAME_MAX, &command) == 0 &&
            text_equals(command.data, "bwrap\n"))
            add_points(arena, entry->d_name, &points);
    }
    if (processes)
        closedir(processes);
    return points;
}
