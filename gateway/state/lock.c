#include "gateway/state/lock.h"

#include "common/base/path.h"
#include "common/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    RECORD_BLOCK = 4096,
    RECORD_MAX = 1024 * 1024
};

static const char *lock_path(Arena *arena, const Paths *paths) {
    return path_join(arena, paths->state_directory, "daemon.lock");
}

int lock_take(Arena *arena, const Paths *paths) {
    int fd = open(lock_path(arena, paths), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(fd, F_SETLK, &whole) < 0) {
        int error = errno == EACCES ? -EAGAIN : -errno;
        close(fd);
        return error;
    }
    (void)lock_publish(arena, fd, NULL);
    return fd;
}

int lock_publish(Arena *arena, int lock, const Json *record) {
    struct stat status;
    if (fstat(lock, &status) < 0 || lseek(lock, 0, SEEK_SET) < 0)
        return -errno;
    Text text = {.arena = arena};
    if (record)
        json_write(&text, record);
    size_t size = text.length > (size_t)status.st_size ? text.length : (size_t)status.st_size;
    size = (size + RECORD_BLOCK - 1) / RECORD_BLOCK * RECORD_BLOCK;
    text_add_format(&text, "%*s", (int)(size - text.length), "");
    return arena->failed ? -ENOMEM : file_write_all(lock, text_bytes(&text));
}

LockState lock_inspect(Arena *arena, const Paths *paths) {
    const char *path = lock_path(arena, paths);
    SCOPED(file_close) int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct flock holder = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fd < 0 || fcntl(fd, F_GETLK, &holder) < 0 || holder.l_type == F_UNLCK)
        return (LockState){0};
    LockState state = {.held = true, .pid = holder.l_pid > 0 ? holder.l_pid : 0};
    Bytes content;
    if (file_read(arena, AT_FDCWD, path, 0, RECORD_MAX, &content) == 0)
        state.record = json_parse_reply(arena, content);
    /* A killed daemon's record stays until its successor has withdrawn it. */
    if (state.pid && json_integer_or(json_get(state.record, "pid"), 0) != state.pid)
        state.record = NULL;
    return state;
}
