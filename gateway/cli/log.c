/* `log`: reads the audit trail, oldest entry first. */
#include "gateway/cli/command.h"
#include "gateway/core/audit.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define ROW "%-19s  %-7s  %-6s  %-6s  %s\n"

enum {
    FOLLOW_POLL = 200000000 /* nanoseconds */
};

typedef struct {
    const char *directory;
    bool denied_only, json, headed;
    size_t damaged;
    char *line;
    size_t capacity;
    Arena held_arena;
    const Json *held; /* a `forward` entry, which the table leaves out if its outcome comes next */
} Viewer;

static const char *text_of(Arena *arena, const Json *entry, const char *key) {
    const Json *value = json_get(entry, key);
    return value && value->text ? text_printable(arena, value->text) : "";
}

static const char *local_time(Arena *arena, const char *utc) {
    struct tm parts = {0};
    char shown[32];
    if (!strptime(utc, "%Y-%m-%dT%H:%M:%S", &parts))
        return utc;
    time_t moment = timegm(&parts);
    return localtime_r(&moment, &parts) && strftime(shown, sizeof shown, "%F %T", &parts)
               ? arena_copy(arena, shown)
               : utc;
}

static void print_row(Viewer *viewer, Arena *arena, const Json *entry) {
    if (!viewer->headed)
        printf(ROW, "TIME", "EVENT", "ENGINE", "STATUS", "WHAT");
    viewer->headed = true;
    Strings parts = {0};
    if (json_get(entry, "path"))
        strings_add(arena, &parts,
                    arena_format(arena, "%s %s", text_of(arena, entry, "method"),
                                 text_of(arena, entry, "path")));
    if (json_get(entry, "rule"))
        strings_add(arena, &parts, text_of(arena, entry, "rule"));
    if (json_get(entry, "detail"))
        strings_add(arena, &parts, text_of(arena, entry, "detail"));
    printf(ROW, local_time(arena, text_of(arena, entry, "time")), text_of(arena, entry, "event"),
           text_of(arena, entry, "engine"), text_of(arena, entry, "status"),
           strings_join(arena, &parts, ": "));
}

static bool is_same_request(const Json *entry, const Json *other) {
    const char *path = json_text(json_get(entry, "path"));
    return path && text_equals(path, json_text_or(json_get(other, "path"), ""));
}

static void release_held(Viewer *viewer, const Json *next) {
    if (viewer->held && !is_same_request(next, viewer->held))
        print_row(viewer, &viewer->held_arena, viewer->held);
    arena_deinit(&viewer->held_arena);
    viewer->held_arena = (Arena){0};
    viewer->held = NULL;
}

static void show_in_table(Viewer *viewer, Arena *arena, const Json *entry, Bytes line) {
    bool forward = text_equals(json_text(json_get(entry, "event")), "forward");
    release_held(viewer, forward ? NULL : entry);
    if (forward)
        viewer->held = json_parse_reply(&viewer->held_arena, line);
    else
        print_row(viewer, arena, entry);
}

static void show(Viewer *viewer, Bytes line) {
    SCOPED(arena_deinit) Arena arena = {0};
    Json *entry = json_parse_reply(&arena, line);
    const char *event = json_text(json_get(entry, "event"));
    if (!event)
        viewer->damaged++;
    else if (viewer->denied_only && !text_equals(event, "denied"))
        return;
    else if (viewer->json)
        puts(json_encode(&arena, entry));
    else
        show_in_table(viewer, &arena, entry, line);
}

/* Shows the whole lines that are there. Half a line is read again next time. */
static void drain(Viewer *viewer, FILE *file) {
    for (ssize_t length; (length = getline(&viewer->line, &viewer->capacity, file)) > 0;) {
        if (viewer->line[length - 1] != '\n') {
            (void)fseeko(file, -length, SEEK_CUR);
            break;
        }
        show(viewer, (Bytes){viewer->line, (size_t)length});
    }
    release_held(viewer, NULL);
    clearerr(file);
}

/* Which generation @file is by now; AUDIT_GENERATIONS if none. */
static int age_of(const Viewer *viewer, FILE *file) {
    SCOPED(arena_deinit) Arena arena = {0};
    struct stat held, named;
    if (!file || fstat(fileno(file), &held) < 0)
        return AUDIT_GENERATIONS;
    int age = 0;
    while (age < AUDIT_GENERATIONS &&
           (stat(audit_path(&arena, viewer->directory, age), &named) < 0 ||
            named.st_ino != held.st_ino))
        age++;
    return age;
}

/* Reads on from *@file through every newer generation, and leaves the newest open.
 * Returns 0 or negative errno. */
static int catch_up(Viewer *viewer, FILE **file) {
    for (;;) {
        SCOPED(arena_deinit) Arena arena = {0};
        FILE *next = NULL;
        for (int age = age_of(viewer, *file); !next && age--;) {
            next = fopen(audit_path(&arena, viewer->directory, age), "re");
            if (!next && errno != ENOENT)
                return -errno;
        }
        if (*file)
            drain(viewer, *file);
        if (!next)
            return 0;
        if (*file)
            (void)fclose(*file);
        *file = next;
    }
}

/* Sleeps, and tells whether anyone still reads the output. */
static bool wait_for_more(void) {
    struct pollfd output = {.fd = STDOUT_FILENO};
    if (fflush(stdout) != 0)
        return false;
    /* poll's own time-out is not used, since on macOS it returns at once for a terminal. */
    (void)nanosleep(&(struct timespec){.tv_nsec = FOLLOW_POLL}, NULL);
    return poll(&output, 1, 0) <= 0 || !(output.revents & (POLLERR | POLLHUP));
}

static int run(Invocation *invocation) {
    Viewer viewer = {.directory = invocation->paths.state_directory,
                     .denied_only = command_flag(invocation, "denied"),
                     .json = command_flag(invocation, "json")};
    FILE *file = NULL;
    int error = 0;
    do {
        error = catch_up(&viewer, &file);
    } while (!error && command_flag(invocation, "follow") && wait_for_more());
    free(viewer.line);
    if (file)
        (void)fclose(file);
    else if (!error)
        log_say(LOG_INFO, "nothing is recorded for %s", invocation->paths.project.root);
    if (viewer.damaged)
        log_say(LOG_WARNING, "skipped %zu damaged lines", viewer.damaged);
    if (error)
        return log_fail(EXIT_FAILURE, "cannot read the audit trail in %s: %s", viewer.directory,
                        strerror(-error));
    if (fflush(stdout) != 0 && errno != EPIPE)
        return log_fail(EXIT_FAILURE, "cannot write the output: %s", strerror(errno));
    return EXIT_SUCCESS;
}

static const Flag flags[] = {
    {"follow", NULL, "keep printing new entries"},
    {"denied", NULL, "only refusals"},
    {"json", NULL, "one JSON object a line"},
    {0},
};

const Command log_command = {
    .name = "log", .summary = "Show the audit trail", .flags = flags, .run = run};
