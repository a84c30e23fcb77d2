#include "gateway/state/keeper.h"

#include "common/io/socket.h"
#include "common/io/sync.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ANSWER_TIMEOUT_MS = 10 * 1000
};

struct Keeper {
    int channel;
    Socket *answers; /* on a copy of `channel`, from the first call on */
    pid_t pid;
    TaskLock lock;    /* one request at a time */
    bool answer_owed; /* for a request that timed out */
    Arena arena;      /* of the roots */
    Strings roots;
    bool roots_changed; /* since they were last sent */
};

Keeper *keeper_start(const KeeperSetup *setup) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
        return NULL;
    (void)fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        keeper_serve(ends[1], setup);
    }
    Keeper *keeper = pid < 0 ? NULL : malloc(sizeof *keeper);
    close(ends[1]);
    if (keeper)
        *keeper = (Keeper){.channel = ends[0], .pid = pid};
    else
        close(ends[0]);
    return keeper;
}

void keeper_stop(Keeper *keeper) {
    if (!keeper)
        return;
    shutdown(keeper->channel, SHUT_RDWR);
    (void)waitpid(keeper->pid, NULL, 0);
}

void keeper_set_roots(Keeper *keeper, const Strings *roots) {
    arena_deinit(&keeper->arena);
    keeper->arena = (Arena){0};
    keeper->roots = (Strings){0};
    for (size_t i = 0; i < roots->count; i++)
        strings_add(&keeper->arena, &keeper->roots, arena_copy(&keeper->arena, roots->items[i]));
    keeper->roots_changed = true;
}

/* Returns 0 with the answer to the last request in *@answer, or negative errno. */
static int read_answer(Keeper *keeper, int *answer) {
    while (socket_input(keeper->answers).length < sizeof *answer) {
        ssize_t count = socket_fill(keeper->answers, ANSWER_TIMEOUT_MS);
        if (count <= 0)
            return count ? (int)count : -EPIPE;
    }
    memcpy(answer, socket_input(keeper->answers).data, sizeof *answer);
    socket_consume(keeper->answers, sizeof *answer);
    keeper->answer_owed = false;
    return 0;
}

/* The keeper has read every earlier request by now, so the socket has room for this one. */
static bool send_request(const Keeper *keeper, int directory, KeeperRequest *request) {
    struct iovec whole = {request, sizeof *request};
    struct msghdr message = {.msg_iov = &whole, .msg_iovlen = 1};
    KeeperControl control = {0};
    if (directory >= 0) {
        control.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof directory),
                                          .cmsg_level = SOL_SOCKET,
                                          .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), &directory, sizeof directory);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(sizeof directory);
    }
    return sendmsg(keeper->channel, &message, 0) == sizeof *request;
}

static int round_trip(Keeper *keeper, int directory, KeeperRequest *request) {
    if (!keeper->answers &&
        !(keeper->answers = socket_open(fcntl(keeper->channel, F_DUPFD_CLOEXEC, 0))))
        return -ENOMEM;
    int answer = 0, error = keeper->answer_owed ? read_answer(keeper, &answer) : 0;
    if (error || !send_request(keeper, directory, request))
        return error ? error : -EPIPE;
    keeper->answer_owed = true;
    error = read_answer(keeper, &answer);
    return error ? error : answer;
}

static bool fill(char *field, size_t size, const char *text) {
    return (size_t)snprintf(field, size, "%s", text) < size;
}

static int send_roots(Keeper *keeper) {
    keeper->roots_changed = false;
    int error = round_trip(keeper, -1, &(KeeperRequest){.job = KEEPER_FORGET_ROOTS});
    for (size_t i = 0; !error && i < keeper->roots.count; i++) {
        KeeperRequest request = {.job = KEEPER_ADD_ROOT};
        error = fill(request.name, sizeof request.name, keeper->roots.items[i])
                    ? round_trip(keeper, -1, &request)
                    : -ENAMETOOLONG;
    }
    if (keeper->arena.failed)
        error = -ENOMEM;
    keeper->roots_changed |= error != 0;
    return error;
}

/* The keeper never acts on roots that are out of date or incomplete. */
static int ask(Keeper *keeper, int directory, KeeperRequest *request) {
    SCOPED(task_unlock) TaskLock *held = task_lock(&keeper->lock);
    int error = 0;
    while (!error && keeper->roots_changed)
        error = send_roots(keeper);
    return error ? error : round_trip(keeper, directory, request);
}

static int change(Keeper *keeper, int directory, const char *name, KeeperRequest *request) {
    if (!fill(request->name, sizeof request->name, name))
        return -ENAMETOOLONG;
    int error = keeper_change(directory, request);
    return error == -EACCES && keeper ? ask(keeper, directory, request) : error;
}

int keeper_make_directory(Keeper *keeper, int directory, const char *name, mode_t mode) {
    KeeperRequest request = {.job = KEEPER_MAKE_DIRECTORY, .mode = mode};
    return change(keeper, directory, name, &request);
}

int keeper_make_file(Keeper *keeper, int directory, const char *name, const char *content,
                     mode_t mode) {
    KeeperRequest request = {.job = KEEPER_MAKE_FILE, .mode = mode};
    if (!fill(request.content, sizeof request.content, content))
        return -EFBIG;
    return change(keeper, directory, name, &request);
}

int keeper_remove(Keeper *keeper, int directory, const char *name, int flags) {
    KeeperRequest request = {.job = KEEPER_REMOVE, .flags = flags};
    return change(keeper, directory, name, &request);
}

int keeper_start_service(Keeper *keeper, EngineKind kind) {
    return ask(keeper, -1, &(KeeperRequest){.job = KEEPER_START_SERVICE, .kind = kind});
}

bool keeper_service_runs(Keeper *keeper, EngineKind kind) {
    return ask(keeper, -1, &(KeeperRequest){.job = KEEPER_CHECK_SERVICE, .kind = kind}) == 0;
}
