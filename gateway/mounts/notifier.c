#include "gateway/mounts/notifier.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <unistd.h>

#ifdef __linux__
#include "common/system/files.h"

#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/vfs.h>

enum {
    ZFS_MAGIC = 0x2fc12fc1,
    LINE_MAX_SIZE = 32
};

int notifier_open(void) {
    int notifier = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    return notifier < 0 ? -errno : notifier;
}

int notifier_add(int notifier, const char *path, const char *parent) {
    (void)path;
    int id = inotify_add_watch(notifier, parent,
                               IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR | IN_DONT_FOLLOW);
    return id < 0 ? -errno : id;
}

/* On a network or shared file system, other machines make changes unnoticed. */
int notifier_add_local(int notifier, int directory) {
    static const uint32_t local[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                     F2FS_SUPER_MAGIC, TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC,
                                     ZFS_MAGIC};
    struct statfs system;
    if (fstatfs(directory, &system) < 0)
        return -errno;
    char path[LINE_MAX_SIZE];
    snprintf(path, sizeof path, "/proc/self/fd/%d/.", directory);
    for (size_t i = 0; i < COUNT(local); i++)
        if ((uint32_t)system.f_type == local[i])
            return notifier_add(notifier, NULL, path);
    return -EOPNOTSUPP;
}

long notifier_limit(void) {
    SCOPED(arena_deinit) Arena arena = {0};
    Bytes limit;
    int error = file_read(&arena, AT_FDCWD, "/proc/sys/fs/inotify/max_user_watches", 0,
                          LINE_MAX_SIZE, &limit);
    return error ? 0 : strtol(limit.data, NULL, 10);
}

void notifier_remove(int notifier, int id) {
    inotify_rm_watch(notifier, id);
}

void notifier_read(int notifier, Notice *notice, void *data) {
    _Alignas(struct inotify_event) char events[16 * 1024];
    for (ssize_t length; (length = read(notifier, events, sizeof events)) > 0;) {
        for (const char *next = events; next < events + length;) {
            const struct inotify_event *event = (const void *)next;
            notice(event->mask & IN_Q_OVERFLOW ? NOTICE_ALL : event->wd,
                   event->len ? event->name : NULL, data);
            next += sizeof *event + event->len;
        }
    }
}

#else
#include <sys/event.h>

int notifier_open(void) {
    int notifier = kqueue();
    return notifier < 0 ? -errno : notifier;
}

/* kqueue names no entries, so it watches the file itself, and cannot watch an absent one. */
int notifier_add(int notifier, const char *path, const char *parent) {
    (void)parent;
    int id = open(path, O_EVTONLY | O_SYMLINK | O_NONBLOCK | O_CLOEXEC);
    if (id < 0)
        return errno == EOPNOTSUPP ? -ENOENT : -errno; /* a socket */
    struct kevent change;
    EV_SET(&change, id, EVFILT_VNODE, EV_ADD | EV_CLEAR, NOTE_DELETE | NOTE_RENAME | NOTE_REVOKE, 0,
           NULL);
    if (kevent(notifier, &change, 1, NULL, 0, NULL) == 0)
        return id;
    int error = errno;
    close(id);
    return -error;
}

int notifier_add_local(int notifier, int directory) {
    (void)notifier;
    (void)directory;
    return -EOPNOTSUPP;
}

long notifier_limit(void) {
    return 0;
}

void notifier_remove(int notifier, int id) {
    (void)notifier;
    close(id);
}

void notifier_read(int notifier, Notice *notice, void *data) {
    struct kevent event;
    while (kevent(notifier, NULL, 0, &event, 1, &(struct timespec){0}) == 1)
        notice((int)event.ident, NULL, data);
}
#endif
