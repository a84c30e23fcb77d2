#include "gateway/archives/tar_helper.h"

#include "common/base/path.h"
#include "common/system/files.h"
#include "gateway/core/gateway.h"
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

/* Outlives its TarHelper until the process is reaped. */
typedef struct Process {
    uv_process_t handle;
    TarHelper *helper;
} Process;

char *tar_helper_find(void) {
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

/* The helper is started anew for each archive, so the agent must not be able to replace it. */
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

static int spawn(TarHelper *helper, const Strings *arguments, int control, int input, int output) {
    uv_stdio_container_t descriptors[] = {
        [STDIN_FILENO] = {UV_INHERIT_FD, .data.fd = control},
        [STDOUT_FILENO] = {UV_INHERIT_FD, .data.fd = control},
        [STDERR_FILENO] = {UV_IGNORE},
        [TAR_INPUT_FD] = {UV_INHERIT_FD, .data.fd = input},
        [TAR_OUTPUT_FD] = {UV_INHERIT_FD, .data.fd = output},
    };
    Process *process = helper->context->arena->failed ? NULL : calloc(1, sizeof *process);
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

int tar_helper_open_pair(Socket **ours, int *theirs) {
    int ends[2];
    int error = uv_socketpair(SOCK_STREAM, 0, ends, UV_NONBLOCK_PIPE, 0);
    if (error)
        return error;
    *theirs = ends[1];
    *ours = socket_open(ends[0]);
    return *ours ? 0 : -ENOMEM;
}

bool tar_helper_cannot_start(Context *context, int error) {
    return judge_fail(&context->judge, error == -ENOSPC ? 507 : 503,
                      "cannot take in the archive: %s", strerror(-error));
}

bool tar_helper_start(TarHelper *helper, Context *context, Rule rule, const char *mode,
                      const Strings *names, int output) {
    TarHelpers *helpers = context->gateway->tar_helpers;
    *helper = (TarHelper){.context = context, .rule = rule};
    if (++helpers->running > HELPERS_MAX)
        return judge_fail(&context->judge, 503,
                          "%d archives are still being sent; let one finish first", HELPERS_MAX);
    if (!is_trusted(&context->judge, helpers->path))
        return false;
    Strings arguments = {0};
    strings_add(context->arena, &arguments, helpers->path);
    strings_add(context->arena, &arguments, mode);
    for (size_t i = 0; i < names->count; i++)
        strings_add(context->arena, &arguments, names->items[i]);
    strings_add(context->arena, &arguments, NULL);
    SCOPED(file_close) int control = -1;
    SCOPED(file_close) int input = -1;
    int error = tar_helper_open_pair(&helper->control, &control);
    if (!error)
        error = tar_helper_open_pair(&helper->input, &input);
    if (!error)
        error = spawn(helper, &arguments, control, input, output);
    return !error || tar_helper_cannot_start(context, error);
}

const char *tar_helper_read(TarHelper *helper) {
    Text text = {.arena = helper->context->arena};
    while (text.length <= TAR_NAMED_SIZE_MAX) {
        Bytes input = socket_input(helper->control);
        const char *end = input.length ? memchr(input.data, '\0', input.length) : NULL;
        size_t length = end ? (size_t)(end - input.data) : input.length;
        text_add_bytes(&text, (Bytes){input.data, length});
        socket_consume(helper->control, end ? length + 1 : length);
        if (end)
            return text.arena->failed ? NULL : text_string(&text);
        ssize_t count = socket_fill(helper->control, WAIT_FOREVER);
        if (count == -ENOMEM)
            judge_out_of_memory(&helper->context->judge);
        if (count <= 0)
            break;
    }
    return NULL;
}

bool tar_helper_ended_early(TarHelper *helper) {
    return judge_fail(&helper->context->judge, 500, "the tar helper ended before it was done");
}

bool tar_helper_read_done(TarHelper *helper) {
    const char *word = tar_helper_read(helper);
    if (text_equals(word, TAR_DONE))
        return true;
    int64_t status = 0;
    const char *message = text_to_integer(word, &status) ? tar_helper_read(helper) : NULL;
    if (!message || status < 400 || status > 599)
        return tar_helper_ended_early(helper);
    return status == 403 ? judge_refuse(&helper->context->judge, helper->rule, "%s", message)
                         : judge_fail(&helper->context->judge, (int)status, "%s", message);
}

bool tar_helper_read_note(TarHelper *helper) {
    const char *note = tar_helper_read_done(helper) ? tar_helper_read(helper) : NULL;
    if (note && *note)
        judge_warn(&helper->context->judge, "%s", note);
    return note || tar_helper_ended_early(helper);
}

void tar_helper_send(TarHelper *helper, const char *text) {
    (void)socket_write(helper->control, &(Bytes){text, strlen(text) + 1}, 1, WAIT_FOREVER);
}

void tar_helper_kill(TarHelper *helper) {
    if (!helper->process)
        return;
    helper->process->helper = NULL;
    (void)uv_process_kill(&helper->process->handle, SIGKILL);
    helper->process = NULL;
}

void tar_helper_close(TarHelper *helper) {
    if (!helper->context)
        return;
    helper->context->gateway->tar_helpers->running--;
    tar_helper_kill(helper);
    socket_close(helper->control);
    socket_close(helper->input);
    *helper = (TarHelper){0};
}
