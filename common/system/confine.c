#include "common/system/confine.h"

#ifdef __linux__

#include "common/system/files.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Newer than the headers of some supported systems. */
#define ACCESS_REFER (1ULL << 13)    /* from Landlock 2 */
#define ACCESS_TRUNCATE (1ULL << 14) /* from Landlock 3 */

#define ACCESS_DEVICES (LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK)
#define ACCESS_SOCKETS (LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_SOCK)
#define ACCESS_WRITE                                                                               \
    (ACCESS_SOCKETS | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |              \
     LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_FIFO | \
     LANDLOCK_ACCESS_FS_MAKE_SYM)

/* A path that cannot be opened stays closed to writes. */
static void permit(int ruleset, const char *path, uint64_t access) {
    SCOPED(file_close) int fd = open(path, O_PATH | O_CLOEXEC);
    struct landlock_path_beneath_attr rule = {.allowed_access = access, .parent_fd = fd};
    (void)syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

bool confine(const Confinement *confinement) {
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return false;
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    uint64_t writes =
        ACCESS_WRITE | (version >= 2 ? ACCESS_REFER : 0) | (version >= 3 ? ACCESS_TRUNCATE : 0);
    struct landlock_ruleset_attr handled = {.handled_access_fs = writes | ACCESS_DEVICES};
    SCOPED(file_close)
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return false;
    for (size_t i = 0; i < confinement->writable.count; i++)
        permit(ruleset, confinement->writable.items[i], writes);
    if (confinement->socket_parent)
        permit(ruleset, confinement->socket_parent, ACCESS_SOCKETS);
    if (confinement->editable)
        permit(ruleset, confinement->editable,
               writes & (LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE));
    permit(ruleset, "/dev/null", LANDLOCK_ACCESS_FS_WRITE_FILE);
    return syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
}

#else

bool confine(const Confinement *confinement) {
    (void)confinement;
    return false;
}

#endif
