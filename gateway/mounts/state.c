#include "gateway/mounts/state.h"

#include "common/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

bool mounts_prepare(Mounts *mounts, Judge *judge) {
    mounts->used = true;
    const char *const directories[] = {mounts->hold_directories, mounts->empty_directory};
    bool made = true;
    for (size_t i = 0; i < COUNT(directories); i++)
        made = made && (mkdir(directories[i], 0700) == 0 || errno == EEXIST);
    SCOPED(file_close)
    int fd = made ? open(mounts->empty_file, O_RDONLY | O_CREAT | O_CLOEXEC, 0444) : -1;
    /* Masks read as empty to any user in a container, whatever the umask. */
    return (fd >= 0 && fchmod(fd, 0444) == 0 && chmod(mounts->empty_directory, 0755) == 0) ||
           judge_fail(judge, 503, "cannot make files in %s: %s", mounts->gateway->state_directory,
                      strerror(errno));
}

Pinning mounts_pinning(Context *context) {
    return (Pinning){.context = context,
                     .empty_directory = context->gateway->mounts->empty_directory};
}
