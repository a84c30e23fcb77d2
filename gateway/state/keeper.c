#include "gateway/state/keeper_process.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct Keeper {
    int channel;
    pid_t pid;
    pthread_mutex_t mutex; /* work on the thread pool may call too */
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
        *keeper = (Keeper){.channel = ends[0], .pid = pid, .mutex = PTHREAD_MUTEX_INITIALIZER};
    else
        close(ends[0]);
    return keeper;
}

void keeper_stop(Keeper *keeper) {
    if (!keeper)
        return;
    /* The Keeper stays allocated: a thread may yet call, and be told that it is gone. */
    shutdown(keeper->channel, SHUT_RDWR);
    (void)waitpid(keeper->pid, NULL, 0);
}

static int ask(Keeper *keeper, int directory, KeeperRequest *request) {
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
    int answer = 0;
    pthread_mutex_lock(&keeper->mutex);
    if (sendmsg(keeper->channel, &message, 0) != sizeof *request ||
        recv(keeper->channel, &answer, sizeof answer, MSG_WAITALL) != sizeof answer)
        answer = -EPIPE;
    pthread_mutex_unlock(&keeper->mutex);
    return answer;
}

static bool fill(char *field, size_t size, const char *text) {
    return (size_t)snprintf(field, size, "%s", text) < size;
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

int keeper_set_roots(Keeper *keeper, const Strings *roots) {
    int error = ask(keeper, -1, &(KeeperRequest){.job = KEEPER_FORGET_ROOTS});
    for (size_t i = 0; !error && i < roots->count; i++) {
        KeeperRequest request = {.job = KEEPER_ADD_ROOT};
        error = fill(request.name, sizeof request.name, roots->items[i]) ? ask(keeper, -1, &request)
                                                                         : -ENAMETOOLONG;
    }
    return error;
}

int keeper_start_podman(Keeper *keeper) {
    return ask(keeper, -1, &(KeeperRequest){.job = KEEPER_START_PODMAN});
}

bool keeper_podman_runs(Keeper *keeper) {
    return ask(keeper, -1, &(KeeperRequest){.job = KEEPER_CHECK_PODMAN}) == 0;
}
