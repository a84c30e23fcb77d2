#include "gateway/daemon/run_directory.h"

#include "common/base/path.h"
#include "common/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

typedef struct PublicSocket PublicSocket;

/* A bound socket keeps its inode in use, so the number cannot pass to another file. */
static bool is_at(const PublicSocket *socket, int directory, const char *path) {
    struct stat status;
    return fstatat(directory, path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           status.st_dev == socket->file.st_dev && status.st_ino == socket->file.st_ino;
}

void run_directory_adopt(RunDirectory *run, EngineKind kind) {
    (void)lstat(run->paths->sockets[kind], &run->sockets[kind].file);
}

bool run_directory_intact(const RunDirectory *run) {
    for (size_t kind = 0; kind < ENGINE_KINDS; kind++)
        if (run->sockets[kind].endpoint &&
            !is_at(&run->sockets[kind], AT_FDCWD, run->paths->sockets[kind]))
            return false;
    return true;
}

/* There is no bindat: only a name in the working directory is safe from a swapped parent. */
static int bind_in(int directory, const char *name) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    (void)snprintf(address.sun_path, sizeof address.sun_path, "%s", name);
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0)
        return -errno;
    mode_t mask = umask(0177);
    bool bound = fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 && fchdir(directory) == 0 &&
                 bind(fd, (struct sockaddr *)&address, sizeof address) == 0;
    int error = -errno;
    umask(mask);
    if (chdir("/") == 0 && bound)
        return fd;
    close(fd);
    return bound ? -EIO : error;
}

static int listen_in(Arena *arena, int directory, const char *name, PublicSocket *socket) {
    int error = directory_set_aside(arena, directory, name);
    int fd = error ? error : bind_in(directory, name);
    if (fd < 0)
        return fd;
    Listener *listener = listener_open(fd, endpoint_accept, socket->endpoint);
    if (!listener)
        return -ENOMEM;
    if (socket->listener)
        listener_close(socket->listener);
    socket->listener = listener;
    return fstatat(directory, name, &socket->file, AT_SYMLINK_NOFOLLOW) < 0 ? -errno : 0;
}

/* Others could put their own socket in the place of ours. */
static const char *check_owner(Arena *arena, const Paths *paths, int directory) {
    struct stat status;
    if (fstat(directory, &status) < 0 || status.st_uid != geteuid())
        return arena_format(arena, "the run directory %s belongs to another user",
                            paths->run_directory);
    if (status.st_mode & 022 &&
        (!text_ends(paths->run_directory, RUN_DIRECTORY) || fchmodat(directory, ".", 0700, 0) < 0))
        return arena_format(arena, "other users can write the run directory %s; use chmod 700",
                            paths->run_directory);
    return NULL;
}

/* Commands find the project by its run directory, also when the sockets had to move. */
static void mark_project(Arena *arena, const Paths *paths, const Strings *roots) {
    const char *ignored = NULL;
    int marker = directory_open(arena, path_join(arena, paths->project.root, RUN_DIRECTORY), roots,
                                DIRECTORY_MAKE, &ignored);
    file_close(&marker);
}

const char *run_directory_listen(Arena *arena, RunDirectory *run, const Strings *roots,
                                 DirectoryMode mode) {
    const Paths *paths = run->paths;
    const char *problem = NULL;
    SCOPED(file_close)
    int directory = directory_open(arena, paths->run_directory, roots, mode, &problem);
    if (directory < 0)
        return arena_format(arena, "cannot use the run directory: %s", problem);
    problem = check_owner(arena, paths, directory);
    for (size_t kind = 0; !problem && kind < ENGINE_KINDS; kind++) {
        PublicSocket *socket = &run->sockets[kind];
        const char *name = path_name(paths->sockets[kind]);
        if (!socket->endpoint || is_at(socket, directory, name))
            continue;
        int error = listen_in(arena, directory, name, socket);
        if (error)
            problem = arena_format(arena, "cannot listen on %s: %s", paths->sockets[kind],
                                   strerror(-error));
    }
    if (path_under(paths->run_directory, paths->runtime_directory))
        mark_project(arena, paths, roots);
    return problem;
}

void run_directory_close(Arena *arena, RunDirectory *run, const Strings *roots) {
    const char *ignored = NULL;
    SCOPED(file_close)
    int directory =
        directory_open(arena, run->paths->run_directory, roots, DIRECTORY_FIND, &ignored);
    for (size_t kind = 0; kind < ENGINE_KINDS; kind++) {
        PublicSocket *socket = &run->sockets[kind];
        const char *name = path_name(run->paths->sockets[kind]);
        if (!socket->listener)
            continue;
        if (directory >= 0 && is_at(socket, directory, name))
            unlinkat(directory, name, 0);
        listener_close(socket->listener);
        *socket = (PublicSocket){0};
    }
}
