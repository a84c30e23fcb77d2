/* Between the daemon and its keeper. A request is one whole KeeperRequest, perhaps with a
 * directory's descriptor; the answer is an int, 0 or negative errno. */
#pragma once

#include "gateway/state/keeper.h"

#include <limits.h>
#include <sys/socket.h>

typedef enum {
    KEEPER_MAKE_DIRECTORY,
    KEEPER_MAKE_FILE,
    KEEPER_REMOVE,
    KEEPER_FORGET_ROOTS,
    KEEPER_ADD_ROOT,
    KEEPER_START_PODMAN,
    KEEPER_CHECK_PODMAN,
} KeeperJob;

typedef struct {
    KeeperJob job;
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
/* The keeper's life: serves @channel until the daemon ends. */
_Noreturn void keeper_serve(int channel, const KeeperSetup *setup);
