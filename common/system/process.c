#include "common/system/process.h"

#include "common/base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

void process_close_inherited(int kept) {
    DIR *open_files = opendir("/dev/fd");
    if (!open_files)
        return;
    for (const struct dirent *entry; (entry = readdir(open_files));) {
        int64_t fd = 0;
        if (text_to_integer(entry->d_name, &fd) && fd > STDERR_FILENO && fd != kept &&
            fd != dirfd(open_files))
            close((int)fd);
    }
    closedir(open_files);
}

bool process_redirect(int fd, const char *path, int flags) {
    int opened = open(path, flags, 0600);
    if (opened < 0 || opened == fd)
        return opened == fd;
    bool done = dup2(opened, fd) == fd;
    close(opened);
    return done;
}

void process_reset_signals(void) {
    static const int signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                                  SIGCHLD, SIGUSR1, SIGUSR2, SIGXFSZ};
    for (size_t i = 0; i < COUNT(signals); i++)
        (void)signal(signals[i], SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void process_raise_file_limit(void) {
#ifdef __APPLE__
    const rlim_t most = OPEN_MAX;
#else
    const rlim_t most = (rlim_t)1024 * 1024;
#endif
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= most)
        return;
    limit.rlim_cur = limit.rlim_max < most ? limit.rlim_max : most;
    (void)setrlimit(RLIMIT_NOFILE, &limit);
}
