#include "gateway/mounts/mountinfo.h"

#include "common/io/task.h"
#include "common/system/files.h"

#include <dirent.h>
#include <errno.h>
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

/* Gives the whole table too. Returns 0 or negative errno. */
static int add_points(Arena *arena, const char *pid, Strings *points, Bytes *table) {
    int error = file_read(arena, AT_FDCWD, arena_format(arena, "/proc/%s/mountinfo", pid), 0,
                          TABLE_MAX, table);
    if (error)
        return error;
    Strings lines = strings_split(arena, table->data, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        Strings fields = strings_split(arena, lines.items[i], ' ');
        if (fields.count > MOUNT_POINT_FIELD)
            strings_add(arena, points, unescape(arena, fields.items[MOUNT_POINT_FIELD]));
    }
    return 0;
}

bool mountinfo_of_container(Arena *arena, int64_t pid, const Plan *plan, Strings *points) {
    *points = (Strings){0};
    Bytes table;
    return add_points(arena, arena_format(arena, "%" PRId64, pid), points, &table) == 0 &&
           plan->hold && strstr(table.data, plan->hold) && !arena->failed;
}

/* A process that has ended, or that is another user's, holds no sandbox of ours. */
static bool is_harmless(int error) {
    return !error || error == -ENOENT || error == -ESRCH || error == -EINVAL || error == -EACCES ||
           error == -EPERM;
}

static bool read_sandboxes(Arena *arena, Strings *points) {
    DIR *processes = opendir("/proc");
    if (!processes)
        return errno == ENOENT;
    int error = 0;
    for (const struct dirent *entry; is_harmless(error) && (entry = readdir(processes));) {
        Bytes text;
        if (!text_made_of(entry->d_name, TEXT_DIGITS))
            continue;
        error = file_read(arena, dirfd(processes), arena_format(arena, "%s/comm", entry->d_name), 0,
                          COMMAND_NAME_MAX, &text);
        if (!error && text_equals(text.data, "bwrap\n"))
            error = add_points(arena, entry->d_name, points, &text);
    }
    closedir(processes);
    return is_harmless(error) && !arena->failed;
}

typedef struct {
    Arena *arena;
    Strings *points;
    bool complete;
} ProcessWalk;

static void walk_processes(void *data) {
    ProcessWalk *walk = data;
    walk->complete = read_sandboxes(walk->arena, walk->points);
}

bool mountinfo_of_sandboxes(Arena *arena, Strings *points) {
    *points = (Strings){0};
    ProcessWalk walk = {arena, points};
    task_offload(walk_processes, &walk);
    return walk.complete;
}
