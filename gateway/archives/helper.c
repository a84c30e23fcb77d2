#include "gateway/archives/helper.h"

#include "common/base/path.h"
#include "common/system/files.h"
#include "gateway/archives/archives.h"
#include "gateway/state/paths.h"
#include "gateway/tar/protocol.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    HELPERS_MAX = 128
};

/* Outlives its Helper until the process is reaped. */
typedef struct Process {
    uv_process_t handle;
    Helper *helper;
} Process;

char *helper_find(void) {
    SCOPED(arena_deinit) Arena arena = {0};
    const char *program = paths_program(&arena);
    if (!program)
        return NULL;
    const char *folder = path_parent(&arena, program);
    const char *places[] = {path_join(&arena, folder, "gateway/tar"),
                            path_join(&arena, path_parent(&arena, folder), LIBEXEC_DIRECTORY)};
    char *found = NULL;
    for (size_t i = 0; !found && i < COUNT(places); i++)
        found = realpath(path_join(&arena, places[i], TAR_PROGRAM), NULL);
    return found;
}

/* Unlike the daemon, it is started again and again. */
static bool is_trusted(Judge *judge, const char *path) {
    if (!path)
        return judge_fail(judge, 500, TAR_PROGRAM " is missing; install container-gateway again");
    bool writable = path_under(path, judge->project->root);
    for (size_t i = 0; i < judge->policy->extra_root_count; i++) {
        const BindRoot *root = &judge->policy->extra_roots[i];
        writable |= !root->read_only && path_under(path, root->path);
    }
    return !writable || judge_fail(judge, 500,
                                   "%s lies where the project can replace it; install "
                                   "container-gateway outside the project",
                                   path);
}

static void free_process(uv_handle_t *handle) {
    free(handle);
}

static void on_exit_of(uv_process_t *handle, int64_t status, int signal) {
    (void)status;
    (void)signal;
    Process *process = (Process *)handle;
    if (process->helper)
        process->helper->process = NULL;
    uv_close((uv_handle_t *)handle, free_process);
}

static int spawn(Helper *helper, const Strings *arguments, int control, int input, int output) {
    uv_stdio_container_t descriptors[] = {
        [STDIN_FILENO] = {UV_INHERIT_FD, .data.fd = control},
        [STDOUT_FILENO] = {UV_INHERIT_FD, .data.fd = control},
        [STDERR_FILENO] = {UV_IGNORE},
        [TAR_INPUT_FD] = {UV_INHERIT_FD, .data.fd = input},
        [TAR_OUTPUT_FD] = {UV_INHERIT_FD, .data.fd = output},
    };
    Process *process = helper->exchange->arena->failed ? NULL : calloc(1, sizeof *process);
    if (!process)
        return -ENOMEM;
    int error = uv_spawn(task_loop(), &process->handle,
                         &(uv_process_options_t){.exit_cb = on_exit_of,
                                                 .file = arguments->items[0],
                                                 .args = (char **)arguments->items,
                                                 .env = (char *[]){NULL},
                                                 .stdio_count = COUNT(descriptors),
                                                 .stdio = descriptors});
    if (error) {
        uv_close((uv_handle_t *)&process->handle, free_process);
        return error;
    }
    process->helper = helper;
    helper->process = process;
    return 0;
}

int helper_open_pair(Socket **ours, int *theirs) {
    int ends[2];
    int error = uv_socketpair(SOCK_STREAM, 0, ends, UV_NONBLOCK_PIPE, 0);
    if (error)
        return error;
    *theirs = ends[1];
    *ours = socket_open(ends[0]);
    return *ours ? 0 : -ENOMEM;
}

bool helper_cannot_start(Exchange *exchange, int error) {
    return judge_fail(&exchange->judge, error == -ENOSPC ? 507 : 503,
                      "cannot take in the archive: %s", strerror(-error));
}

bool helper_start(Helper *helper, Exchange *exchange, Rule rule, const char *mode,
                  const Strings *names, int output) {
    Archives *archives = exchange->gateway->archives;
    *helper = (Helper){.exchange = exchange, .rule = rule};
    if (++archives->helpers > HELPERS_MAX)
        return judge_fail(&exchange->judge, 503,
                          "%d archives are still being sent; let one finish first", HELPERS_MAX);
    if (!is_trusted(&exchange->judge, archives->helper_path))
        return false;
    Strings arguments = {0};
    strings_add(exchange->arena, &arguments, archives->helper_path);
    strings_add(exchange->arena, &arguments, mode);
    for (size_t i = 0; i < names->count; i++)
        strings_add(exchange->arena, &arguments, names->items[i]);
    strings_add(exchange->arena, &arguments, NULL);
    SCOPED(file_close) int control = -1;
    SCOPED(file_close) int input = -1;
    int error = helper_open_pair(&helper->control, &control);
    if (!error)
        error = helper_open_pair(&helper->input, &input);
    if (!error)
        error = spawn(helper, &arguments, control, input, output);
    return !error || helper_cannot_start(exchange, error);
}

const char *helper_hear(Helper *helper) {
    Text text = {.arena = helper->exchange->arena};
    while (text.length <= TAR_NAMED_SIZE_MAX) {
        Bytes input = socket_input(helper->control);
        const char *end = input.length ? memchr(input.data, '\0', input.length) : NULL;
        size_t length = end ? (size_t)(end - input.data) : input.length;
        text_add_bytes(&text, (Bytes){input.data, length});
        socket_consume(helper->control, end ? length + 1 : length);
        if (end)
            return text.arena->failed ? NULL : text_string(&text);
        if (socket_fill(helper->control, WAIT_FOREVER) <= 0)
            break;
    }
    return NULL;
}

bool helper_broke_off(Helper *helper) {
    return judge_fail(&helper->exchange->judge, 500, "the tar helper ended before it was done");
}

bool helper_hear_done(Helper *helper) {
    const char *word = helper_hear(helper);
    if (text_equals(word, TAR_DONE))
        return true;
    int64_t status = 0;
    const char *message = text_to_integer(word, &status) ? helper_hear(helper) : NULL;
    if (!message || status < 400 || status > 599)
        return helper_broke_off(helper);
    return status == 403 ? judge_refuse(&helper->exchange->judge, helper->rule, "%s", message)
                         : judge_fail(&helper->exchange->judge, (int)status, "%s", message);
}

bool helper_hear_finished(Helper *helper) {
    const char *note = helper_hear_done(helper) ? helper_hear(helper) : NULL;
    if (note && *note)
        judge_warn(&helper->exchange->judge, "%s", note);
    return note || helper_broke_off(helper);
}

void helper_tell(Helper *helper, const char *text) {
    (void)socket_write(helper->control, &(Bytes){text, strlen(text) + 1}, 1, WAIT_FOREVER);
}

void helper_kill(Helper *helper) {
    if (!helper->process)
        return;
    helper->process->helper = NULL;
    (void)uv_process_kill(&helper->process->handle, SIGKILL);
    helper->process = NULL;
}

void helper_close(Helper *helper) {
    if (!helper->exchange)
        return;
    helper->exchange->gateway->archives->helpers--;
    helper_kill(helper);
    socket_close(helper->control);
    socket_close(helper->input);
    *helper = (Helper){0};
}
