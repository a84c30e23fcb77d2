#include "gateway/images/spool.h"

#include "gateway/images/store.h"
#include "gateway/state/files.h"
#include "gateway/state/paths.h"
#include "policy/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 256 * 1024,
    SPOOLS_MAX = 32
};

/* Outlives its spool until the process is reaped. */
typedef struct Helper {
    uv_process_t process;
    Spool *spool;
} Helper;

char *spool_find_helper(void) {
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
static bool helper_is_trusted(Judge *judge, const char *path) {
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

static void free_helper(uv_handle_t *handle) {
    free(handle);
}

static void helper_ended(uv_process_t *process, int64_t status, int signal) {
    (void)status;
    (void)signal;
    Helper *helper = (Helper *)process;
    if (helper->spool)
        helper->spool->helper = NULL;
    uv_close((uv_handle_t *)process, free_helper);
}

static int spawn(Spool *spool, Strings *arguments, int control, int input) {
    uv_stdio_container_t descriptors[] = {
        [STDIN_FILENO] = {UV_INHERIT_FD, .data.fd = control},
        [STDOUT_FILENO] = {UV_INHERIT_FD, .data.fd = control},
        [STDERR_FILENO] = {UV_IGNORE},
        [TAR_INPUT_FD] = {UV_INHERIT_FD, .data.fd = input},
        [TAR_OUTPUT_FD] = {UV_INHERIT_FD, .data.fd = spool->file},
    };
    strings_add(spool->exchange->arena, arguments, NULL);
    Helper *helper = spool->exchange->arena->failed ? NULL : calloc(1, sizeof *helper);
    if (!helper)
        return -ENOMEM;
    int error = uv_spawn(task_loop(), &helper->process,
                         &(uv_process_options_t){.exit_cb = helper_ended,
                                                 .file = arguments->items[0],
                                                 .args = (char **)arguments->items,
                                                 .env = (char *[]){NULL},
                                                 .stdio_count = COUNT(descriptors),
                                                 .stdio = descriptors});
    if (error) {
        uv_close((uv_handle_t *)&helper->process, free_helper);
        return error;
    }
    helper->spool = spool;
    spool->helper = helper;
    return 0;
}

static int open_pair(Socket **ours, int *theirs) {
    int ends[2];
    int error = uv_socketpair(SOCK_STREAM, 0, ends, UV_NONBLOCK_PIPE, 0);
    if (error)
        return error;
    *theirs = ends[1];
    *ours = socket_open(ends[0]);
    return *ours ? 0 : -ENOMEM;
}

static int start_helper(Spool *spool, Strings *arguments, Socket **input) {
    Exchange *exchange = spool->exchange;
    char *path =
        arena_format(exchange->arena, "%s/spool-XXXXXX", exchange->gateway->state_directory);
    if (exchange->arena->failed)
        return -ENOMEM;
    spool->file = mkostemp(path, O_CLOEXEC);
    if (spool->file < 0 || unlink(path) < 0)
        return -errno;
    SCOPED(file_close) int their_control = -1;
    SCOPED(file_close) int their_input = -1;
    int error = open_pair(&spool->control, &their_control);
    if (!error)
        error = open_pair(input, &their_input);
    return error ? error : spawn(spool, arguments, their_control, their_input);
}

/* The helper's next string, or NULL. */
static const char *hear(Spool *spool) {
    Text text = {.arena = spool->exchange->arena};
    while (text.length <= TAR_NAMED_SIZE_MAX) {
        Bytes input = socket_input(spool->control);
        const char *end = input.length ? memchr(input.data, '\0', input.length) : NULL;
        size_t length = end ? (size_t)(end - input.data) : input.length;
        text_add_bytes(&text, (Bytes){input.data, length});
        socket_consume(spool->control, end ? length + 1 : length);
        if (end)
            return text.arena->failed ? NULL : text_string(&text);
        if (socket_fill(spool->control, WAIT_FOREVER) <= 0)
            break;
    }
    return NULL;
}

static bool helper_broke_off(Spool *spool) {
    return judge_fail(&spool->exchange->judge, 500, "the tar helper ended before it was done");
}

static bool hear_done(Spool *spool) {
    const char *word = hear(spool);
    if (text_equals(word, TAR_DONE))
        return true;
    int64_t status = 0;
    const char *message = text_to_integer(word, &status) ? hear(spool) : NULL;
    if (!message || status < 400 || status > 599)
        return helper_broke_off(spool);
    return status == 403 ? judge_refuse(&spool->exchange->judge, spool->rule, "%s", message)
                         : judge_fail(&spool->exchange->judge, (int)status, "%s", message);
}

/* A failure shows when the helper is next heard. */
static void tell(Spool *spool, const char *text) {
    (void)socket_write(spool->control, &(Bytes){text, strlen(text) + 1}, 1, WAIT_FOREVER);
}

/* A helper that stops reading has said why; the client hears that once it has sent the rest. */
static bool feed(SpoolSource *source, void *data, Socket *input) {
    Bytes piece;
    int result = 0;
    for (bool wanted = true; (result = source(data, &piece)) > 0;)
        wanted = wanted && socket_write(input, &piece, 1, WAIT_FOREVER) == 0;
    return result == 0;
}

static bool run_helper(Spool *spool, const char *mode, const Strings *names, SpoolSource *source,
                       void *data) {
    Exchange *exchange = spool->exchange;
    struct Images *images = exchange->gateway->images;
    if (++images->spools > SPOOLS_MAX)
        return judge_fail(&exchange->judge, 503,
                          "%d builds and loads are still being sent; let one finish first",
                          SPOOLS_MAX);
    if (!helper_is_trusted(&exchange->judge, images->helper))
        return false;
    Strings arguments = {0};
    strings_add(exchange->arena, &arguments, images->helper);
    strings_add(exchange->arena, &arguments, mode);
    for (size_t i = 0; i < names->count; i++)
        strings_add(exchange->arena, &arguments, names->items[i]);
    Socket *input = NULL;
    int error = start_helper(spool, &arguments, &input);
    bool fed = !error && feed(source, data, input);
    socket_close(input);
    if (error)
        return judge_fail(&exchange->judge, error == -ENOSPC ? 507 : 503,
                          "cannot take in the archive: %s", strerror(-error));
    if (!fed || !hear_done(spool))
        return false;
    for (size_t i = 0; i < names->count; i++) {
        const char *word = hear(spool);
        if (!word || (text_equals(word, TAR_PRESENT) && !(spool->contents[i] = hear(spool))))
            return helper_broke_off(spool);
    }
    return true;
}

static int read_upload(void *exchange, Bytes *piece) {
    return exchange_read_upload(exchange, piece);
}

bool spool_fill(Spool *spool, Exchange *exchange, Rule rule, const char *mode,
                const Strings *names) {
    *spool = (Spool){.exchange = exchange, .rule = rule, .file = -1};
    return run_helper(spool, mode, names, read_upload, exchange);
}

const char *spool_extract(Exchange *exchange, SpoolSource *source, void *data, const char *name) {
    SCOPED(spool_close)
    Spool spool = {.exchange = exchange, .rule = RULE_CONTAINERFILE, .file = -1};
    return run_helper(&spool, TAR_MODE_EXTRACT, &(Strings){&name, 1}, source, data)
               ? spool.contents[0]
               : NULL;
}

bool spool_require_plain(Spool *spool, const char *path) {
    tell(spool, TAR_IS_PLAIN);
    tell(spool, path);
    const char *word = hear(spool);
    if (!word)
        return helper_broke_off(spool);
    return text_equals(word, TAR_PRESENT) ||
           judge_refuse(&spool->exchange->judge, spool->rule,
                        "%s is a link or behind one, which Podman would follow on the host; put a "
                        "copy in its place",
                        path);
}

bool spool_append(Spool *spool, const char *name, const char *content) {
    if (spool->exchange->arena->failed)
        return exchange_engine_failed(spool->exchange, -ENOMEM);
    tell(spool, TAR_APPEND);
    tell(spool, name);
    tell(spool, content);
    return true;
}

typedef struct {
    int file;
    off_t offset;
    char *buffer;
    ssize_t count;
} Piece;

static void read_piece(void *data) {
    Piece *piece = data;
    piece->count = pread(piece->file, piece->buffer, PIECE_SIZE, piece->offset);
}

static bool send_file(Spool *spool) {
    Exchange *exchange = spool->exchange;
    struct stat status;
    SCOPED(arena_deinit) Arena arena = {0};
    Piece piece = {.file = spool->file, .buffer = arena_alloc(&arena, PIECE_SIZE)};
    if (!piece.buffer || fstat(spool->file, &status) < 0)
        return exchange_engine_failed(exchange, -ENOMEM);
    if (!exchange_send_head(exchange, status.st_size))
        return false;
    for (; piece.offset < status.st_size; piece.offset += piece.count) {
        task_offload(read_piece, &piece);
        if (piece.count <= 0)
            return judge_fail(&exchange->judge, 500, "cannot read the archive back from the disk");
        /* An engine that stops reading has usually said why. */
        if (call_write(exchange->call, (Bytes){piece.buffer, (size_t)piece.count}) < 0)
            break;
    }
    return true;
}

bool spool_forward(Spool *spool, Reply *reply) {
    Exchange *exchange = spool->exchange;
    tell(spool, TAR_FINISH);
    bool sent = hear_done(spool) && send_file(spool);
    spool_close(spool);
    return sent && exchange_await_head(exchange, reply);
}

void spool_close(Spool *spool) {
    if (!spool->exchange)
        return;
    spool->exchange->gateway->images->spools--;
    if (spool->helper) {
        spool->helper->spool = NULL;
        (void)uv_process_kill(&spool->helper->process, SIGKILL);
    }
    socket_close(spool->control);
    file_close(&spool->file);
    *spool = (Spool){0};
}
