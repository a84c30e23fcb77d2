/* Between the daemon and its keeper. A request is one whole KeeperRequest, perhaps with a
 * directory's descriptor; the answer is an int, 0 or negative errno. */
#pragma once

#include "policy/engine.h"

#include <limits.h>
#include <sys/socket.h>

typedef struct {
    /* For the engines that it may have to start; else NULL. */
    const char *service_sockets[ENGINE_KINDS], *service_logs[ENGINE_KINDS];
    int pid_directory;    /* the keeper removes the pid file, also after a kill -9 */
    const char *pid_name; /* NULL without one */
} KeeperSetup;

typedef enum {
    KEEPER_MAKE_DIRECTORY,
    KEEPER_MAKE_FILE,
    KEEPER_REMOVE,
    KEEPER_FORGET_ROOTS,
    KEEPER_ADD_ROOT,
    KEEPER_START_SERVICE,
    KEEPER_CHECK_SERVICE,
} KeeperJob;

typedef struct {
    KeeperJob job;
    EngineKind kind;
    mode_t mode;
    int flags;
    char name[PATH_MAX];
    char content[512];
} KeeperRequest;

/* Room for the control message of one descriptor. */
typedef union {
    struct cmsghdr header;
    char space[64];
} KeeperControl;

/* Does one of the first three jobs, in whichever process calls it. */
int keeper_change(int directory, const KeeperRequest *request);
/* The keeper's main loop: serves @channel until the daemon ends. */
_Noreturn void keeper_serve(int channel, const KeeperSetup *setup);
